#!/usr/bin/env bash
# Run tests on Windows Python, under Wine:  bash tools/wine.sh tests/runtime
#
# Run it in a copy of the project that has no .venv. It is for Debian 12 and its Wine 8, which lacks
# functions that Python 3.12 calls. It needs micromamba, and these packages:
#
#   sudo apt install --no-install-recommends wine wine64 binutils-mingw-w64-x86-64
#
# These tests fail for reasons of Wine's own:
# - Those that use Anthropic's own client, which sets TCP keep-alive options that Wine 8 refuses.
# - The one on where the local engine listens, because psutil finds no sockets for its process.
# - The code_review sample's, which need Git for Windows.
set -euo pipefail

python=~/winpy
export WINEPREFIX=~/winprefix WINEDEBUG=-all
export HF_HUB_DISABLE_SYMLINKS=1 # Wine reports that it made a link, and makes none.
# Start no desktop, which would keep pipes open. Use Microsoft's own C and C++ libraries.
export WINEDLLOVERRIDES='mscoree,mshtml,explorer.exe=d;ucrtbase,msvcp140,msvcp140_1,vcruntime140,vcruntime140_1,vcomp140=n,b'

if [ ! -d "$python" ]; then
    micromamba create --yes -p "$python" --platform win-64 -c conda-forge python=3.11
    rm -r "${python:?}"/{lib,bin} # These are laid out for Linux.
fi
wine winecfg -v win10

# Packages written in Rust need one function that Wine 8 has under another name.
prng=$WINEPREFIX/prng
printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$prng.def"
x86_64-w64-mingw32-as -o "$prng.o" </dev/null
x86_64-w64-mingw32-ld --shared -e 0 "$prng.o" "$prng.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"

wine "$python/python.exe" start.py test "$@" | cat
