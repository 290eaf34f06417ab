//! How the operator is set up.

use std::{collections::BTreeSet, net::SocketAddr, str::FromStr, time::Duration};

use jiff::SignedDuration;

/// The settings of [`run`](crate::run).
#[derive(Clone, Debug)]
pub struct Config {
    /// Where to serve `/metrics`, `/healthz` and `/readyz`.
    pub http_address: SocketAddr,
    /// The namespaces whose scalers and resizers to serve. Empty means all.
    pub namespaces: BTreeSet<String>,
    /// Without it, this process assumes that it is the only one.
    pub leader_election: Option<LeaderElection>,
    /// Whether the chart's admission policies guard the targets in those namespaces.
    pub admission_policies: bool,
    /// Timeouts and periods.
    pub timings: Timings,
}

/// The Lease that replicas compete for.
#[derive(Clone, Debug)]
pub struct LeaderElection {
    /// By default, the pod's namespace or the kubeconfig's.
    pub namespace: Option<String>,
    /// The Lease's name.
    pub name: String,
}

/// Timeouts and periods. Parses from overrides such as `lease=3s,nodes-grace=1s`, with which tests
/// of faults take seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timings {
    /// How long a standby waits for a silent leader. The other Lease timings are fractions of it.
    pub(crate) lease: Duration,
    pub(crate) request_timeout: Duration,
    /// Each watch is renewed this often, which is how a silent connection shows.
    pub(crate) watch_timeout: Duration,
    /// The longest pause before listing again.
    pub(crate) watch_backoff: Duration,
    /// The longest pause before retrying a request for a target, a status or an event.
    pub(crate) backoff: Duration,
    /// How long a watch that nobody uses runs on, in case its user is only being replaced.
    pub(crate) watch_linger: Duration,
    /// How long a watch may be stale before `Ready` says so.
    pub(crate) watch_grace: Duration,
    /// How long pods may be missing, with none arriving, before `Ready` says so.
    pub(crate) pods_grace: Duration,
    /// The longest that a resize may wait for a missing or unschedulable pod before it is taken back.
    pub(crate) stall: Duration,
    /// How long a write that got no clear answer may still turn out to have been applied.
    pub(crate) unanswered: Duration,
    /// How often a target is read if its kind is not watched, or its watch is stale.
    pub(crate) reread: Duration,
    /// Three overwrites within this time make a scaler's target contested. A resizer always uses an
    /// hour.
    pub(crate) contest: Duration,
    /// How long a shutdown waits for writes.
    pub(crate) drain: Duration,
}

impl Config {
    pub(crate) fn scopes(&self) -> Vec<Option<String>> {
        if self.namespaces.is_empty() {
            return vec![None];
        }
        self.namespaces.iter().cloned().map(Some).collect()
    }
}

impl Timings {
    /// How long a leader may write after it sent a renewal. The rest of the Lease is the margin for
    /// writes under way and for clocks that run at different rates.
    pub(crate) fn claim(&self) -> Duration {
        self.lease * 2 / 3
    }

    pub(crate) fn lease_renewal(&self) -> Duration {
        self.lease * 2 / 15
    }

    pub(crate) fn lease_retry(&self) -> Duration {
        self.lease / 15
    }

    fn by_name(&mut self) -> [(&'static str, &mut Duration); 13] {
        [
            ("lease", &mut self.lease),
            ("request-timeout", &mut self.request_timeout),
            ("watch-timeout", &mut self.watch_timeout),
            ("watch-backoff", &mut self.watch_backoff),
            ("backoff", &mut self.backoff),
            ("watch-linger", &mut self.watch_linger),
            // Despite its name, this applies to every watch. The name is kept for compatibility.
            ("nodes-grace", &mut self.watch_grace),
            ("pods-grace", &mut self.pods_grace),
            ("stall", &mut self.stall),
            ("unanswered", &mut self.unanswered),
            ("reread", &mut self.reread),
            ("contest", &mut self.contest),
            ("drain", &mut self.drain),
        ]
    }
}

impl Default for Timings {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            lease: seconds(15),
            request_timeout: seconds(10),
            watch_timeout: seconds(40),
            watch_backoff: seconds(10),
            backoff: seconds(30),
            watch_linger: seconds(10),
            watch_grace: seconds(30),
            pods_grace: seconds(120),
            stall: scaling_core::resize::Observation::LONGEST_STALL.unsigned_abs(),
            unanswered: seconds(45),
            reread: seconds(15),
            contest: seconds(300),
            drain: seconds(5),
        }
    }
}

impl FromStr for Timings {
    type Err = String;

    fn from_str(overrides: &str) -> Result<Self, String> {
        let allowed = Duration::from_millis(10)..=Duration::from_secs(3600);
        let mut timings = Self::default();
        let mut fields = timings.by_name();
        let names = fields.each_ref().map(|(name, _)| *name).join(", ");
        for setting in overrides.split(',') {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            let (_, field) = (fields.iter_mut().find(|(known, _)| *known == name))
                .ok_or_else(|| format!("{name:?} is not one of {names}"))?;
            **field = (value.parse::<SignedDuration>().ok())
                .and_then(|duration| Duration::try_from(duration).ok())
                .filter(|duration| allowed.contains(duration))
                .ok_or_else(|| {
                    format!("{name} needs a duration from 10ms to 1h, as in {name}=2s")
                })?;
        }
        // The API server counts in whole seconds, and kube's client waits 295 s for a byte.
        if !(1..295).contains(&timings.watch_timeout.as_secs()) {
            return Err("watch-timeout must be from 1s to 294s".into());
        }
        Ok(timings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overrides_change_only_what_they_name() {
        let (lease, reread) = (Duration::from_secs(3), Duration::from_millis(250));
        assert_eq!(
            "lease=3s,reread=250ms".parse(),
            Ok(Timings { lease, reread, ..Timings::default() })
        );
    }

    #[test]
    fn the_released_timings_keep_their_names() {
        let overrides = "lease=1s,request-timeout=1s,watch-timeout=1s,watch-backoff=1s,backoff=1s,\
                         nodes-grace=1s,reread=1s,contest=1s,drain=1s";
        for setting in overrides.split(',') {
            assert_ne!(setting.parse::<Timings>().unwrap(), Timings::default(), "{setting}");
        }
    }

    #[test]
    fn a_bad_override_is_named() {
        for (overrides, message) in [
            ("leese=3s", "\"leese\" is not one of lease, "),
            ("lease", "lease needs a duration"),
            ("drain=-1s", "drain needs a duration"),
            ("watch-timeout=500ms", "watch-timeout must be from 1s"),
        ] {
            let error = overrides.parse::<Timings>().unwrap_err();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
