# shellcheck shell=bash
# Sourced by the batch scripts. `run_mpiaco COMMAND [ARGS]` runs the command on the job's tasks, and
# puts the job back in the queue if the time limit or a lost node cut it short.

STOPPED=75
LOST_NODE=69
KILLED_BY_USR1=138

# shellcheck source=slurm/site.sh
source "$(dirname "${BASH_SOURCE[0]}")/site.sh"

run_mpiaco() {
    local status ending=
    # scancel and preemption send SIGTERM. Stay until the ranks have saved.
    trap 'ending=yes' TERM
    notes=$(mktemp)
    trap 'rm -f "$notes"' EXIT

    launch "$@"
    status=$?
    # srun gives the highest status, which may be that of a rank that it killed on its way out.
    if ((status == KILLED_BY_USR1)) || { ((status)) && grep -q '^Stopped by SIG' "$notes"; }; then
        status=$STOPPED
    fi
    if [[ $ending ]] || ((status == 0 || status == 2)); then
        return "$status"
    fi
    if ((status == STOPPED)) && ! gets_further "$@"; then
        echo "Not requeued: the next attempt would start where this one did." >&2
    elif ((status == STOPPED || status == LOST_NODE)) || ! all_nodes_answer; then
        requeue "$status"
    fi
    return "$status"
}

about_job() {
    SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format="$1"
}

launch() {
    local end tasks=${SLURM_NTASKS:-$(($(about_job %C) / ${SLURM_CPUS_PER_TASK:-1}))}
    # SLURM sets this itself from version 23.02 on.
    if [[ -z ${SLURM_JOB_END_TIME:-} ]] && end=$(about_job %e) && [[ $end =~ ^[0-9]+$ ]]; then
        export SLURM_JOB_END_TIME=$end
    fi
    {
        srun --ntasks="$tasks" --kill-on-bad-exit mpiaco "$@" 2>&1 >&3 |
            (trap '' TERM && exec tee "$notes" >&2)
        return "${PIPESTATUS[0]}"
    } 3>&1
}

gets_further() {
    ! grep -q 'No run finished before the signal' "$notes" &&
        [[ $1 != @(solve|markov) || " $* " == *" --study"[=\ ]* ]]
}

# MPI may fail on a vanished node before SLURM has noticed, and SLURM would then not requeue.
all_nodes_answer() {
    local nodes=$SLURM_JOB_NUM_NODES
    ((nodes == 1)) || timeout --kill-after=5 60 \
        srun --overlap --mpi=none --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 true
}

requeue() {
    local made=${SLURM_RESTART_COUNT:-0} most=${MPIACO_MAX_REQUEUES:-20}
    if ((made >= most)); then
        echo "Not requeued: MPIACO_MAX_REQUEUES is $most. Submit it again to go on." >&2
    elif [[ $(about_job %T) == RUNNING ]]; then # A cancelled job must stay so.
        echo "Requeueing after status $1: $((made + 1)) of at most $most." >&2
        scontrol requeue "$SLURM_JOB_ID"
    fi
}
