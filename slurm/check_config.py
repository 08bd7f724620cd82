"""Check a ParallelCluster configuration against ParallelCluster's schema, with no call to AWS.

python slurm/check_config.py FILE, in an environment that has aws-parallelcluster
"""

import os
import sys
from pathlib import Path
from unittest import mock

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="unused",
    AWS_SECRET_ACCESS_KEY="unused",
    AWS_DEFAULT_REGION="us-east-1",
)


def faults(path):
    import marshmallow
    import yaml
    from pcluster.schemas.cluster_schema import ClusterSchema

    try:
        with mock.patch("pcluster.aws.aws_api.AWSApi.instance"):
            cluster = ClusterSchema(cluster_name="mpiaco").load(yaml.safe_load(path.read_text()))
    except (OSError, yaml.YAMLError, marshmallow.ValidationError) as error:
        yield str(error)
        return
    # The schema lets these pass.
    for queue in cluster.scheduling.queues:
        group, subnets = queue.networking.placement_group, queue.networking.subnet_ids
        for resource in queue.compute_resources:
            if resource.min_count > resource.max_count:
                yield f"{queue.name}: MinCount is above MaxCount"
            if resource.efa.enabled and not (group.enabled_or_assigned and len(subnets) == 1):
                yield f"{queue.name}: EFA needs a placement group and one subnet"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    found = list(faults(Path(sys.argv[1])))
    print("\n".join(found) or f"{sys.argv[1]} fits the schema.")
    sys.exit(2 if found else 0)
