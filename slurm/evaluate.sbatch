#!/usr/bin/env bash
# sbatch [SBATCH OPTIONS] slurm/evaluate.sbatch [INSTANCE] [OPTIONS]
# MPIACO_HOME names the checkout, unless you submit from there.
#SBATCH --job-name=mpiaco-evaluate
#SBATCH --output=%x-%j.log --open-mode=append
#SBATCH --time=1:00:00 --ntasks=1
#SBATCH --signal=USR1@180 --requeue

# shellcheck source=slurm/job.sh
source "${MPIACO_HOME:-$SLURM_SUBMIT_DIR}/slurm/job.sh" || exit 2
run_mpiaco evaluate "$@"
