//! A target's available pods over time.

use std::time::Duration;

use proportional_scaler_api::{Condition, Readiness};
use tokio::time::Instant;

use crate::{
    observe::Pods,
    report::{READY, Ready},
};

/// A pod counts as running for this long after it was last available, so that a readiness blip
/// does not move the placement limit.
const BLIP: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Availability {
    /// `None` while the figure is unknown.
    available: Option<u32>,
    /// Earlier, higher figures and when each stops counting: highest and oldest first.
    peaks: Vec<(u32, Instant)>,
    /// While pods are missing, when to report `PodsUnavailable` if no more become available.
    overdue_at: Option<Instant>,
    /// The previous leader had already reported `PodsUnavailable`, so there is no new grace period.
    was_overdue: bool,
}

impl Availability {
    /// `stored` are the conditions that the last leader left.
    pub(crate) fn new(stored: &[Condition]) -> Self {
        let reason = Readiness::PodsUnavailable.as_str();
        let was_overdue = stored.iter().any(|it| it.type_ == READY && it.reason == reason);
        Self { available: None, peaks: Vec::new(), overdue_at: None, was_overdue }
    }

    /// Starts from the number of pods that the previous leader counted as running. Otherwise a new
    /// leader would briefly assume that all pods are running, and so restart the scale-down window.
    pub(crate) fn starting_from(self, running: Option<u32>) -> Self {
        Self { available: running, ..self }
    }

    /// `grace` is how long fewer pods than `wanted` may be available, with none arriving.
    pub(crate) fn note(&mut self, pods: Option<&Pods>, wanted: u32, grace: Duration, now: Instant) {
        let available = pods.map(|pods| pods.available);
        let before = std::mem::replace(&mut self.available, available);
        // While the figure is unknown, any number of pods may be running.
        let [old, new] = [before, available].map(|figure| figure.unwrap_or(u32::MAX));
        self.peaks.retain(|&(peak, until)| until > now && peak > new);
        if old > new {
            self.peaks.push((old, now + BLIP));
        }

        let Some(available) = available else { return };
        let wait = if std::mem::take(&mut self.was_overdue) { Duration::ZERO } else { grace };
        let running_timer = self.overdue_at.filter(|_| new <= old);
        self.overdue_at = (available < wanted).then(|| running_timer.unwrap_or(now + wait));
    }

    /// The highest recent figure, or `None` if all pods must be taken to be running.
    pub(crate) fn running(&self, pods: Option<&Pods>) -> Option<u32> {
        let pods = pods.filter(|pods| !pods.is_rolling_out)?;
        Some(self.peaks.first().map_or(pods.available, |&(peak, _)| peak))
    }

    /// When [`Self::running`] next changes by itself.
    pub(crate) fn peak_ends(&self) -> Option<Instant> {
        self.peaks.first().map(|&(_, until)| until)
    }

    /// When [`Self::shortfall`] next changes by itself.
    pub(crate) fn overdue_at(&self) -> Option<Instant> {
        self.overdue_at
    }

    pub(crate) fn shortfall(
        &self,
        pods: Option<&Pods>,
        wanted: u32,
        now: Instant,
    ) -> Option<Ready> {
        let pods = pods.filter(|pods| pods.available < wanted)?;
        let cause = match &pods.failure {
            Some(failure) => format!(": {failure}"),
            None if self.overdue_at? <= now => {
                "; `kubectl describe` on the target or its pods tells why the others are not".into()
            }
            None => return None,
        };
        let message = format!("{} of {wanted} pods are available{cause}", pods.available);
        Some(Ready::new(Readiness::PodsUnavailable, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRACE: Duration = Duration::from_secs(120);

    /// Each row: seconds, available of 5, then the running pods and whether there is a shortfall.
    fn check(rows: &[(u64, u32, u32, bool)]) {
        let (mut availability, start) = (Availability::new(&[]), Instant::now());
        for &(seconds, available, running, is_short) in rows {
            let (now, pods) =
                (start + Duration::from_secs(seconds), Pods { available, ..Pods::default() });
            availability.note(Some(&pods), 5, GRACE, now);
            let found = availability.running(Some(&pods)).map(|running| running.min(5));
            let shortfall = availability.shortfall(Some(&pods), 5, now);
            assert_eq!((found, shortfall.is_some()), (Some(running), is_short), "at {seconds} s");
        }
    }

    #[test]
    fn a_pod_counts_as_running_for_ten_seconds_after_it_was_available() {
        check(&[(0, 4, 5, false), (10, 4, 4, false), (20, 3, 4, false), (25, 1, 4, false)]);
        check(&[
            (0, 4, 5, false),
            (20, 3, 4, false),
            (25, 1, 4, false),
            (30, 1, 3, false),
            (35, 1, 1, false),
        ]);
    }

    #[test]
    fn a_shortfall_shows_after_two_minutes_in_which_no_pod_arrived() {
        check(&[(0, 3, 5, false), (119, 2, 3, false), (120, 2, 3, true), (130, 5, 5, false)]);
        check(&[(0, 2, 5, false), (100, 3, 3, false), (219, 3, 3, false), (220, 3, 3, true)]);
    }
}
