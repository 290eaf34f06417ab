//! All that the watches say about one object, and what it means if some are stale.

use std::{sync::Arc, time::Duration};

use proportional_scaler_api::Readiness;
use tokio::time::Instant;

use super::guard::Guard;
use crate::{
    observe::{Autoscaler, Cause, Pods, Record, Role, Size, Stale},
    report::Ready,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) size: Size,
    /// The target, as its watch last showed it.
    pub(crate) record: Option<Arc<Record>>,
    pub(crate) autoscaler: Option<Autoscaler>,
    /// An older object of the same kind that claims the target.
    pub(crate) older_claimant: Option<String>,
    pub(crate) stale: Vec<Stale>,
    pub(crate) guard: Guard,
}

impl Facts {
    /// `None` also while the target's watch is stale.
    pub(crate) fn pods(&self) -> Option<&Pods> {
        self.record.as_ref()?.pods.as_ref().filter(|_| self.stale_target().is_none())
    }

    pub(crate) fn stale_target(&self) -> Option<&Stale> {
        self.stale.iter().find(|stale| stale.role == Role::Target)
    }

    /// Whether the target, or who else claims it, has yet to be listed.
    pub(crate) fn awaits_target(&self) -> bool {
        let is_about_target = |stale: &&Stale| matches!(stale.role, Role::Target | Role::Other);
        self.stale.iter().filter(is_about_target).any(Stale::is_first_list)
    }

    /// The first stale watch that is worth reporting by now.
    pub(crate) fn outage(&self, grace: Duration, now: Instant) -> Option<Ready> {
        let stale = self.stale.iter().find(|stale| reported_from(stale, grace) <= now)?;
        let (resource, cause) = (&stale.resource, &*stale.message);
        let subject = match &stale.role {
            Role::Input(name) => format!("{resource} for the input {name}"),
            _ => resource.to_string(),
        };
        let cannot_watch = format!("cannot watch {subject}, so nothing scales down: {cause}");
        Some(match (&stale.role, stale.cause) {
            (Role::Nodes, _) => Ready::new(
                Readiness::NodesUnavailable,
                format!(
                    "nodes have not been watched for over {grace:?}, so nothing scales down: {cause}"
                ),
            ),
            (Role::Target, Cause::NotServed) => Ready::new(Readiness::TargetNotFound, cause),
            (_, Cause::Forbidden) => Ready::new(Readiness::Forbidden, cannot_watch),
            _ => Ready::new(Readiness::WatchUnavailable, cannot_watch),
        })
    }

    /// When [`Self::outage`] next changes by itself.
    pub(crate) fn next_outage(&self, grace: Duration, now: Instant) -> Option<Instant> {
        self.stale.iter().map(|stale| reported_from(stale, grace)).filter(|&at| at > now).min()
    }
}

/// What may pass by itself is reported only once it has outlasted `grace`.
fn reported_from(stale: &Stale, grace: Duration) -> Instant {
    let may_pass = matches!(stale.cause, Cause::Listing | Cause::Failed);
    stale.since + if may_pass || stale.role == Role::Nodes { grace } else { Duration::ZERO }
}
