-- For a cluster named profd, each of whose servers has the tables of tables.sql in the database profd_shard.
-- Any sharding key gives the right answers. With these, repeats of a row meet on one shard and are merged away.

CREATE TABLE IF NOT EXISTS profd_functions AS profd_shard.profd_functions
ENGINE = Distributed(profd, profd_shard, profd_functions, cityHash64(function_id));

CREATE TABLE IF NOT EXISTS profd_stacks AS profd_shard.profd_stacks
ENGINE = Distributed(profd, profd_shard, profd_stacks, cityHash64(stack_id));

CREATE TABLE IF NOT EXISTS profd_function_totals AS profd_shard.profd_function_totals
ENGINE = Distributed(profd, profd_shard, profd_function_totals, cityHash64(toString(run)));

CREATE TABLE IF NOT EXISTS profd_stack_totals AS profd_shard.profd_stack_totals
ENGINE = Distributed(profd, profd_shard, profd_stack_totals, cityHash64(toString(run)));

CREATE TABLE IF NOT EXISTS profd_metric_totals AS profd_shard.profd_metric_totals
ENGINE = Distributed(profd, profd_shard, profd_metric_totals, cityHash64(toString(run)));

CREATE TABLE IF NOT EXISTS profd_snapshots AS profd_shard.profd_snapshots
ENGINE = Distributed(profd, profd_shard, profd_snapshots, cityHash64(toString(run)));
