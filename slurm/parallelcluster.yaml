# A cluster for mpiaco on AWS ParallelCluster 3. docs/clusters.md says how to use it.
# Replace the key's name and the subnet ids. While the queues are empty, only the head node runs.
Region: us-east-2
Image:
  Os: ubuntu2404

HeadNode:
  InstanceType: c6a.large
  Networking:
    SubnetId: subnet-00000000 # public
  Ssh:
    KeyName: mpiaco

Scheduling:
  Scheduler: slurm
  SlurmSettings:
    ScaledownIdletime: 5
  SlurmQueues:
    # For sweeps, whose ranks hardly talk. Results are the same on any mix of these CPUs.
    - Name: spot
      CapacityType: SPOT
      AllocationStrategy: price-capacity-optimized
      ComputeResources:
        - Name: cores32
          Instances:
            - InstanceType: c7a.8xlarge
            - InstanceType: c7i.8xlarge
            - InstanceType: c6a.8xlarge
            - InstanceType: c6i.8xlarge
          MinCount: 0
          MaxCount: 8
      Networking:
        SubnetIds:
          - subnet-11111111 # private
    # For one colony sliced over several nodes, which exchange deposits in every iteration.
    - Name: efa
      CapacityType: ONDEMAND
      ComputeResources:
        - Name: cores96
          InstanceType: hpc6a.48xlarge
          MinCount: 0
          MaxCount: 4
          Efa:
            Enabled: true
      Networking:
        SubnetIds:
          - subnet-11111111 # private
        PlacementGroup:
          Enabled: true

SharedStorage:
  - Name: shared
    MountDir: /shared
    StorageType: Ebs
    EbsSettings:
      VolumeType: gp3
      Size: 100
      Encrypted: true
      # Deleting the cluster leaves a snapshot, so no study is lost with it.
      DeletionPolicy: Snapshot
