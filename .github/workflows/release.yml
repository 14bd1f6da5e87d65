name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  installer:
    strategy:
      fail-fast: false
      matrix:
        # A bundle runs on systems at least as new as the one that built it.
        os: [ubuntu-22.04, windows-latest]
        edition: [cpu, cuda]
        include:
          - { os: macos-latest, edition: mps }
    runs-on: ${{ matrix.os }}
    env:
      EDITION: ${{ matrix.edition }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Make room, and install Qt's libraries
        if: runner.os == 'Linux'
        run: |
          sudo rm -rf /usr/share/dotnet /usr/local/lib/android /opt/ghc
          sh packaging/linux/install-packages.sh qt bundle
      - name: Install this edition's torch
        if: runner.os != 'macOS'
        env:
          # A repository variable: the index of torch builds that PyTorch's installation page gives.
          INDEX: ${{ vars.TORCH_INDEX }}
          BUILD: ${{ matrix.edition == 'cuda' && 'cu130' || 'cpu' }}
        run: pip install --no-cache-dir torch torchvision --index-url "${INDEX:?Set TORCH_INDEX}/$BUILD"
      - name: Build OpenCV without FFmpeg, which its wheel for macOS has carried with GPL codecs
        if: runner.os == 'macOS'
        env:
          CMAKE_ARGS: -DWITH_FFMPEG=OFF
        run: pip install --no-binary opencv-python-headless opencv-python-headless
      - name: Build the bundle, and let it test itself
        run: |
          pip install --no-cache-dir ".[bundle]"
          pyinstaller --noconfirm packaging/msvcl.spec
          program=dist/msvcl/msvcl
          [ "$RUNNER_OS" != Windows ] || program=dist/msvcl/msvcl-console.exe
          "$program" doctor --device cpu
          dist/msvcl/msvcl-train --help
          QT_QPA_PLATFORM=offscreen "$program" --demo --device cpu --screenshot build/demo.png
      - if: runner.os == 'Linux'
        run: COMPRESSION=15 sh packaging/linux/make-deb.sh
      - if: runner.os == 'macOS'
        run: sh packaging/macos/make-dmg.sh
      - if: runner.os == 'Windows'
        shell: pwsh
        run: |
          choco install innosetup --no-progress
          $version = (dist/msvcl/msvcl-console.exe --version).Split()[1]
          iscc "/DVersion=$version" "/DEdition=$env:EDITION" packaging/windows/msvcl.iss
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}-${{ matrix.edition }}
          path: dist/msvcl[-_]*
          compression-level: 0
          if-no-files-found: error

  wheel:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build --wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl

  draft:
    if: github.ref_type == 'tag'
    needs: [installer, wheel]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          # A release's file must be under 2 GiB.
          find . -size +2047M -exec split -d -b 2000M {} {}.part \; -delete
          gh release create "$GITHUB_REF_NAME" --draft --notes "See CHANGELOG.md and docs/installing.md." ./*
