# Sourced by the other scripts here: installs what a check needs on Debian, once.
# Installers print to stderr, so that a script's stdout can be its answer.

CACHE="${MCP_HUB_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mcp-hub-ci}"
mkdir -p "$CACHE"

# debian_packages NAME...
debian_packages() {
  dpkg-query --status "$@" 2>/dev/null | grep -c '^Status: install ok installed' | grep -qx "$#" && return
  apt-get update -qq >&2 || echo 'Some package lists could not be updated; trying with the rest.' >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" >&2
}

# conda_package SPEC prints the folder that holds it. A spec without a version is renewed each month.
conda_package() {
  local prefix="$CACHE/${1//=/-}"
  [[ $1 == *=* ]] || prefix+="-$(date +%Y-%m)"
  if [[ ! -e $prefix/.complete ]]; then
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$1" >&2 || return
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}
