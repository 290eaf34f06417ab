//! The operator under faults: the built binary, real API servers, and the audit log as the witness.
//!
//! A loaded machine can delay anything, so these tests assert orderings and lower bounds on time.
//! `make soak` measures how long a failover takes.

mod admission;
mod api_server;
mod connecting;
mod frozen_server;
mod history;
mod inputs;
mod isolation;
mod leadership;
mod load;
mod other_writers;
mod permissions;
mod process;
mod reporting;
mod resizer;
mod scene;
mod stale_watches;
mod tenants;
mod unanswered_writes;
mod waits;
