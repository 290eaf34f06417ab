//! What the watches show: slim records, totals, and whether each is stale.
//!
//! A user subscribes with a trigger and gets a feed. It reads the feed whenever the trigger fires, so
//! a burst of changes costs it one look.

mod counted;
mod followers;
mod inputs;
mod inspect;
mod node_message;
mod nodes;
mod places;
mod pod_rules;
mod pods;
mod record;
mod shared;
mod sizes;
mod stale;
mod template;
mod workloads;

pub use self::inspect::Inspected;
pub(crate) use self::{
    followers::Gauge,
    places::Claimant,
    pod_rules::{KnownRules, PodRules, Rule, RuleFeed},
    pods::{Member, Members, PodFeed, PodKill, PodOwner, PodStates, PodWatches},
    record::{Count, Dormancy, ObjectKey, OwnedFields, Owner, Pods, Record},
    sizes::{Size, SizeFeed, Sizes},
    stale::{Cause, Role, Stale},
    workloads::{Autoscaler, WorkloadFeed, Workloads},
};
