//! Whether pods can be resized in place, as the spec may ask.

use std::ops::ControlFlow::{self, Break, Continue};

use scaling_core::resize::{UpdateMode, Workload};

use super::{Evaluation, Outcome, lasts};
use crate::{
    observe::Stale,
    report::Ready,
    resizer::{messages, rights::Right, target::Request},
};

impl Evaluation<'_> {
    /// Whether the spec asks for it, and only the operator's rights could stand in the way.
    pub(super) fn wants_in_place(&self, stated: &Workload) -> bool {
        self.asks_for_in_place() && self.facts.guard.is_installed() && stated.can_resize_in_place()
    }

    /// Breaks with the outcome if it is too early to say. `unseen` is why the pods cannot be seen.
    pub(super) fn is_in_place(
        &mut self,
        stated: &Workload,
        unseen: Option<&Stale>,
        outage: Option<&Ready>,
    ) -> ControlFlow<Outcome, bool> {
        let (surroundings, now) = (self.surroundings, self.now.instant);
        let namespace = surroundings.namespace();
        if !self.wants_in_place(stated) {
            let why = self.asks_for_in_place().then(|| match self.facts.guard.is_installed() {
                true => "pods with pod-level resources cannot be resized",
                false => "the admission policies are not installed; see docs/guides/gitops.md",
            });
            self.remarks.extend(why.map(messages::not_in_place));
            return Continue(false);
        }
        if let Some((failure, retry_at)) = self.target.rights.failure(now) {
            self.wake_at.by(Some(retry_at));
            return Break(self.recommend(Some(stated), failure, outage.cloned()));
        } else if !self.target.rights.is_known() {
            return Break(Outcome::Request(Request::Review));
        }

        let missing = self.target.rights.missing();
        let missing = missing.map(|(it, since)| (messages::lacks(it, namespace, self.spec), since));
        let blind =
            unseen.filter(|it| lasts(it)).map(|it| ("they cannot be seen".into(), it.since));
        let Some((why, since)) = missing.or(blind) else {
            let is_awaited = unseen.is_some_and(|it| self.may_pass(it)) && outage.is_none();
            return if is_awaited { Break(Outcome::Wait) } else { Continue(true) };
        };
        // An API server that has just started may refuse for a moment what it allows. That must not
        // restart the pods.
        let history = self.memory.current.as_ref();
        let was_in_place = history.is_some_and(|it| !it.size_for_pods(stated).is_empty());
        let until = since + self.timings.watch_grace;
        if was_in_place && now < until {
            self.wake_at.by(Some(until));
            return Break(Outcome::Wait);
        }
        self.remarks.push(messages::not_in_place(&why));
        Continue(false)
    }

    /// A suspended resizer makes no write that would show a missing right. Returns false if the API
    /// server has yet to be asked.
    pub(super) fn remark_on_rights(&mut self) -> bool {
        let (rights, now) = (&self.target.rights, self.now.instant);
        let retry_at = rights.failure(now).map(|(_, retry_at)| retry_at);
        self.wake_at.by(retry_at);
        if let Some((right, _)) = rights.missing() {
            let why = messages::lacks(right, self.surroundings.namespace(), self.spec);
            self.remarks.extend(match right {
                Right::PatchWorkload => Some(format!("It could not resize, as {why}")),
                _ => self.asks_for_in_place().then(|| messages::not_in_place(&why)),
            });
        }
        rights.is_known() || retry_at.is_some()
    }

    fn asks_for_in_place(&self) -> bool {
        self.spec.policy.update_mode == UpdateMode::InPlaceOrRollout
    }
}
