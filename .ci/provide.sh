# Sourced by the other scripts here: installs what a check needs on Debian, once.
# Installers print to stderr, so that a script's stdout can be its answer.

CACHE="${MCP_HUB_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mcp-hub-ci}"
mkdir -p "$CACHE"

# debian_packages NAME...
debian_packages() (
  dpkg-query --status "$@" 2>/dev/null | grep -c '^Status: install ok installed' | grep -qx "$#" && exit
  # One apt at a time, since checks run side by side.
  exec 9>"$CACHE/apt.lock" && flock 9
  apt-get update -qq >&2 || echo 'Some package lists could not be updated; trying with the rest.' >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" >&2 9>&-
)

# cached NAME COMMAND... prints a folder of the cache. The first time, COMMAND gets its path and fills it.
cached() {
  local folder="$CACHE/$1"
  shift
  (
    # Checks run side by side, and two may need the same thing.
    flock 9
    [[ -e $folder/.complete ]] && exit
    rm -rf --one-file-system "$folder"
    "$@" "$folder" >&2 9>&- && touch "$folder/.complete"
  ) 9>"$folder.lock" && echo "$folder"
}

# conda_package SPEC [PLATFORM] prints the folder that holds it. A spec without a version is renewed each month.
conda_package() {
  local name="${1//=/-}${2:+-$2}"
  [[ $1 == *=* ]] || name+="-$(date +%Y-%m)"
  cached "$name" micromamba create -q -y ${2:+--platform "$2"} -c conda-forge "$1" -p
}

# debian_13 prints a folder that holds a minimal Debian 13.
debian_13() {
  debian_packages debian-archive-keyring debootstrap && cached trixie bootstrap_trixie
}

bootstrap_trixie() {
  debootstrap --variant=minbase trixie "$1" >"$CACHE/debootstrap.log"
}

# debian_with_wine prints a copy of that with Wine 10. Debian 12's Wine 8 can run neither esbuild nor fetch.
debian_with_wine() {
  cached trixie-wine install_wine
}

install_wine() {
  local debian
  debian=$(debian_13) && cp -a "$debian" "$1" && rm "$1/.complete" &&
    printf '127.0.0.1 localhost\n::1 localhost\n' >"$1/etc/hosts" &&
    DEBIAN_FRONTEND=noninteractive chroot "$1" sh -c \
      'apt-get update -qq && apt-get install -qq -y --no-install-recommends wine wine64 && apt-get clean' >"$CACHE/wine.log"
}
