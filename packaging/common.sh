# shellcheck shell=bash
# What the scripts in this folder share. An archive is named pgsounder-VERSION-SYSTEM-CPU.tar.gz.

packaging=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$packaging")
version=$(sed -n 's/^project(pgsounder VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt")
umask 022

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "$1" >&2
    exit "${2:-1}"
}

# Creates a folder, and prints its absolute path.
output_folder() {
    mkdir -p "$1" && (cd "$1" && pwd)
}

# Prints SYSTEM-CPU as Node.js spells them, since npm and MCP bundles both use those names.
platform_of() {
    [[ $(basename "$1") =~ ^pgsounder-"$version"-((linux|darwin)-(x64|arm64))\.tar\.gz$ ]] ||
        fail "$1 is not named as an archive of pgsounder $version."
    echo "${BASH_REMATCH[1]}"
}

unpack() {
    mkdir -p "$2"
    tar -xzf "$1" -C "$2" --strip-components=1
}
