# Written by kguard setup, for sh and bash. It keeps kguard's shims before any other terraform or tofu on PATH.
_kguard_shims() {
  set -- @SHIMS@ ":$PATH:"
  for _kguard in terraform tofu; do
    if [ ! -e "$1/$_kguard" ] && [ -d "$1" ] && command -v "$_kguard" >/dev/null; then
      @KGUARD@ shims >/dev/null || :
    fi
  done
  case $2 in
    *:"$1":*) _kguard_before "${2%%:"$1":*}:" && PATH=$1${2%%:"$1":*}:${2#*:"$1":} && PATH=${PATH%:} ;;
    *) PATH=$1:$PATH ;;
  esac
  export PATH
  unset _kguard
  [ -z "${BASH_VERSION-}" ] || _kguard_last
  return 0
}

# Whether one of these directories, each followed by a colon, has a program that a shim stands in for.
_kguard_before() {
  while [ -n "$1" ]; do
    if [ -x "${1%%:*}/terraform" ] || [ -x "${1%%:*}/tofu" ]; then return 0; fi
    set -- "${1#*:}"
  done
  return 1
}

[ -z "${BASH_VERSION-}" ] || . @BASH@
_kguard_shims
