#!/bin/sh
# Wraps dist/MSVCL.app as a disk image, to be dragged onto Applications.
set -eu
cd "$(dirname "$0")/../.."
version=$(dist/msvcl/msvcl --version | cut -d' ' -f2)
rm -rf build/dmg
mkdir -p build/dmg
ditto dist/MSVCL.app build/dmg/MSVCL.app
ln -s /Applications build/dmg/
hdiutil create -ov -volname MSVCL -srcfolder build/dmg -format ULFO "dist/msvcl-$version-$(uname -m).dmg"
