# shellcheck shell=bash
# Copies libraries into an installed tree, on Debian and its derivatives.

# These belong with the system's loader, name service and locales, so they cannot travel.
glibc='/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|resolv))\.so'

package_of() {
    local path
    path=$(realpath "$1")
    # Where /lib is a link to /usr/lib, dpkg may know a file by either name.
    { dpkg-query --search "$path" 2>/dev/null || dpkg-query --search "${path#/usr}"; } | sed 's/: .*//'
}

carry_licence() {
    local licences=$1 package=$2
    cp "/usr/share/doc/${package%:*}/copyright" "$licences/${package%:*}.txt"
    dpkg-query --show --showformat '${Package}: source package ${source:Package} ${source:Version}\n' "$package"
}

# carry_libraries TREE LICENCES LOADED_LIBRARY...
carry_libraries() {
    local tree=$1 licences=$2 libraries library copy package
    shift 2
    libraries=$({ ldd "$tree/bin/pgsounder" "$@" | awk '$2 == "=>" { print $3 }' && printf '%s\n' "$@"; } |
        grep -Ev "$glibc" | sort -u)
    {
        sed -n 's/^PRETTY_NAME="\(.*\)"/The libraries are from \1, changed only in their search path./p' /etc/os-release
        while read -r library; do
            copy=$tree/lib/$(patchelf --print-soname "$library")
            cp "$library" "$copy"
            patchelf --set-rpath "\$ORIGIN" "$copy"
            package=$(package_of "$library")
            carry_licence "$licences" "$package"
        done <<<"$libraries" | sort -u
    } >"$licences/SOURCES"
    # The texts that those files refer to.
    cp -RL /usr/share/common-licenses "$licences"
    patchelf --set-rpath "\$ORIGIN/../lib" "$tree/bin/pgsounder"

    # Parts of these are compiled into the program.
    local compiled_in
    for compiled_in in uthash-dev libtomlplusplus-dev libstdc++6; do
        carry_licence "$licences" "$compiled_in" >>"$licences/SOURCES"
    done
}
