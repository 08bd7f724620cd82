# shellcheck shell=bash
# Source this to put mpiaco and the site's MPI on the PATH, as slurm/setup found them.
# Without that set-up, the mpiaco that is on the PATH already is used.

MPIACO_HOME=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
export MPIACO_HOME

load_modules() {
    # shellcheck source=/dev/null
    declare -F module >/dev/null || source /etc/profile
    module load "$@"
}

if [[ -f ${MPIACO_VENV:=$MPIACO_HOME/.venv-cluster}/site.sh ]]; then
    # shellcheck source=/dev/null
    source "$MPIACO_VENV/site.sh"
fi
