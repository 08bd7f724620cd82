#!/usr/bin/env bash
# sbatch [SBATCH OPTIONS] slurm/run.sbatch COMMAND [ARGS]
# MPIACO_HOME names the checkout, unless you submit from there.
#SBATCH --job-name=mpiaco
#SBATCH --output=%x-%j.log --open-mode=append
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@180 --requeue

# shellcheck source=slurm/job.sh
source "${MPIACO_HOME:-$SLURM_SUBMIT_DIR}/slurm/job.sh" || exit 2
run_mpiaco "$@"
