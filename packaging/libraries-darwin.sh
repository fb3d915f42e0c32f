# shellcheck shell=bash
# Copies libraries into an installed tree, on macOS with Homebrew. The build must load them from there: see `build`.

is_of_the_system() {
    [[ $1 == /usr/lib/* || $1 == /System/* || $1 == *.tbd ]]
}

# carry_licence LICENCES KEG, where KEG is .../Cellar/FORMULA/VERSION
carry_licence() {
    local formula
    formula=$(basename "$(dirname "$2")")
    [ ! -d "$1/$formula" ] || return 0
    mkdir "$1/$formula"
    find "$2" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copy*' -o -iname 'notice*' \) \
        -exec cp {} "$1/$formula" \;
    echo "$formula: Homebrew formula at $(basename "$2"), $(brew info --json "$formula" |
        jq -r '.[0] | "\(.license), source \(.urls.stable.url)"')" >>"$1/SOURCES"
}

# carry TREE LICENCES LIBRARY
carry() {
    local copy original
    copy=$1/lib/$(basename "$3")
    [ ! -e "$copy" ] || return 0
    original=$(realpath "$3")
    install -m 644 "$original" "$copy"
    install_name_tool -id "@loader_path/$(basename "$copy")" "$copy"
    carry_licence "$2" "${original%/lib/*}"
    relink "$1" "$2" "$copy" "$(dirname "$original")"
}

# relink TREE LICENCES FILE ITS_FIRST_FOLDER: carries what the file needs, and points it at the copies.
relink() {
    local needed
    for needed in $(otool -L "$3" | awk 'NR > 1 { print $1 }'); do
        if is_of_the_system "$needed" || [ "$needed" = "@loader_path/$(basename "$3")" ]; then continue; fi
        if [[ $needed == @* ]]; then carry "$1" "$2" "$4/${needed#*/}"; else carry "$1" "$2" "$needed"; fi
        install_name_tool -change "$needed" "@loader_path/../lib/$(basename "$needed")" "$3"
    done
    # Those edits void the signature, and Apple silicon runs nothing unsigned.
    codesign --force --sign - "$3"
}

# carry_libraries TREE LICENCES LOADED_LIBRARY...
carry_libraries() {
    local tree=$1 licences=$2 library compiled_in
    shift 2
    for library in "$@"; do
        is_of_the_system "$library" || carry "$tree" "$licences" "$library"
    done
    relink "$tree" "$licences" "$tree/bin/pgsounder" "$tree/lib"
    for compiled_in in uthash tomlplusplus; do
        carry_licence "$licences" "$(realpath "$(brew --prefix "$compiled_in")")"
    done
}
