#!/bin/sh
# Wraps dist/msvcl as a Debian package. COMPRESSION is a zstd level.
set -eu
cd "$(dirname "$0")/../.."
version=$(dist/msvcl/msvcl --version | cut -d' ' -f2)
# To dpkg, only a tilde puts 0.2.0.dev0 before 0.2.0.
ordered=$(echo "$version" | sed 's/\.dev/~dev/')
architecture=$(dpkg --print-architecture)
edition=cpu
[ ! -e dist/msvcl/_internal/torch/lib/libtorch_cuda.so ] || edition=cuda
root=build/deb

umask 022
rm -rf $root
mkdir -p $root/DEBIAN $root/opt $root/usr/bin $root/usr/share/doc/msvcl
cp -al dist/msvcl $root/opt/
ln -s /opt/msvcl/msvcl /opt/msvcl/msvcl-train $root/usr/bin/
ln -s /opt/msvcl/_internal/licences $root/usr/share/doc/msvcl/
install -Dm644 LICENSE $root/usr/share/doc/msvcl/copyright
install -Dm644 -t $root/usr/share/doc/msvcl/manual docs/*.md
install -Dm644 -t $root/usr/share/applications packaging/linux/msvcl.desktop
install -Dm644 -t $root/usr/share/icons/hicolor/scalable/apps resources/msvcl_resources/icons/msvcl.svg
chmod -R a+rX,go-w $root

# The bundle holds the other libraries. These must match the machine's own graphics driver.
cat >$root/DEBIAN/control <<END
Package: msvcl
Version: $ordered
Architecture: $architecture
Maintainer: The MSVCL project
Section: science
Priority: optional
Installed-Size: $(du -sk $root | cut -f1)
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), libstdc++6, xkb-data, libegl1, libgl1, libxcb1, libwayland-client0, libwayland-cursor0, libwayland-egl1, fontconfig-config
Recommends: desktop-file-utils, hicolor-icon-theme, shared-mime-info
Description: mammography workstation with mass detection ($edition edition)
 Shows mammograms with masses marked, matched across views and rated.
 Research software, not a cleared medical device.
END
dpkg-deb --root-owner-group -Zzstd -z"${COMPRESSION:-1}" --build $root "dist/msvcl_${version}_${edition}_$architecture.deb"
rm -rf $root
