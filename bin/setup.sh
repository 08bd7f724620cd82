# shellcheck shell=bash disable=SC2154
# Sourced, under `set -e`, by scripts that have set $root to the checkout.
#
# `set_up EXTRA...` makes sure that .venv holds the package with those extras, and puts it first on
# the PATH. A stamp is written last and holds pyproject.toml's checksum, so a set-up that was
# interrupted is started afresh, and one that is out of date is brought up to date.

venv=$root/.venv

set_up() {
    if ! is_set_up "$@"; then
        local python
        python=$(find_python) || exit
        {
            # Two first commands must not install over each other. The lock dies with its holder.
            "$python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
            is_set_up "$@" || install "$python" "$@"
        } 9>>"$venv-turn" >&2
    fi
    export PATH=$venv/bin:$PATH
}

stamp() {
    echo "$root $(cksum <"$root/pyproject.toml")"
}

is_set_up() {
    local extra
    [[ -x $venv/bin/python && ! -e $venv/.unfinished ]] || return
    for extra; do
        [[ -f $venv/.has-$extra && $(<"$venv/.has-$extra") == "$(stamp)" ]] || return
    done
}

find_python() {
    local python
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -c 'import sys; print(sys._base_executable)'
            return
        fi
    done
    echo "Error: mpiaco needs Python 3.11 or later. Set PYTHON to its path." >&2
    return 2
}

# Whether .venv is missing, or is our own and was left half made or has moved.
needs_new_venv() {
    [[ -x $venv/bin/python && -f $venv/pyvenv.cfg ]] || return 0
    [[ -e $venv/.home ]] && [[ -e $venv/.unfinished || $(<"$venv/.home") != "$root" ]]
}

install() {
    local python=$1 extra IFS=,
    shift
    echo "Installing mpiaco[$*] in $venv. This takes about a minute, once."
    if needs_new_venv; then
        "$python" -m venv --clear --without-pip "$venv"
        echo "$root" >"$venv/.home"
    fi
    touch "$venv/.unfinished"
    if ! "$venv/bin/python" -c 'import pip' 2>/dev/null &&
        ! "$venv/bin/python" -m ensurepip --default-pip >/dev/null; then
        echo "Error: this Python cannot install pip. On Debian or Ubuntu, install python3-venv."
        exit 1
    fi
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -e "${root}[$*]"
    for extra; do
        stamp >"$venv/.has-$extra"
    done
    rm "$venv/.unfinished"
}
