//! Leader election on a Lease, with the same fields as client-go's.
//!
//! Every write is conditional on the resource version, and expiry is judged on our own monotonic
//! clock: the times in the Lease are for people.

use std::{sync::Arc, time::Duration};

use http::StatusCode;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use kube::Api;
use tokio::{
    sync::watch::Sender,
    time::{Instant, sleep, sleep_until, timeout_at},
};

use super::{
    backoff::{Backoff, jittered},
    client::{Timeouts, client_with},
    connect::Access,
    failure::Failure,
    leadership::Leadership,
    params::{NAME, post_params},
    remedy,
};
use crate::{
    config::{LeaderElection, Timings},
    error::Error,
    telemetry::Metrics,
};

pub(crate) struct Elector {
    /// `None` without leader election, when this process leads for good.
    candidate: Option<Candidate>,
    metrics: Arc<Metrics>,
}

struct Candidate {
    leases: Api<Lease>,
    timings: Timings,
    identity: String,
    name: String,
    /// The Lease as our last write left it.
    held: Option<Lease>,
    other_holder: Option<OtherHolder>,
    backoff: Backoff,
    failing: bool,
}

/// Another's hold on the Lease, by our own clock.
struct OtherHolder {
    /// The version of the Lease that it last wrote.
    version: Option<String>,
    last_seen: Instant,
    expires: Instant,
}

impl Elector {
    pub(crate) fn new(
        election: Option<&LeaderElection>,
        cluster: Access,
        timings: Timings,
        metrics: &Arc<Metrics>,
    ) -> Result<Self, Error> {
        let candidate = election.map(|election| {
            let namespace =
                election.namespace.as_ref().unwrap_or(&cluster.config.default_namespace);
            let host = std::env::var("HOSTNAME").unwrap_or_else(|_| NAME.into());
            // Its own connections, and a timeout that leaves room for a second try.
            let timeouts = Timeouts { read: timings.claim() / 2, write: timings.claim() / 2 };
            let client = client_with(cluster.clone(), timeouts, metrics.clone());
            client.map(|client| Candidate {
                leases: Api::namespaced(client, namespace),
                timings,
                identity: format!("{host}_{:016x}", fastrand::u64(..)),
                name: election.name.clone(),
                held: None,
                other_holder: None,
                backoff: Backoff::new(timings.lease_renewal()),
                failing: false,
            })
        });
        Ok(Self { candidate: candidate.transpose()?, metrics: metrics.clone() })
    }

    /// Publishes each term while `work` runs, and then releases the Lease. With no election, `terms`
    /// already holds the only one.
    pub(crate) async fn lead_during<T>(
        self,
        terms: &Sender<Option<Leadership>>,
        work: impl Future<Output = T>,
    ) -> T {
        let publish = |term: Option<Leadership>| {
            self.metrics.set_leader(term.is_some());
            terms.send_replace(term);
        };
        let Some(mut candidate) = self.candidate else {
            self.metrics.set_leader(true);
            return work.await;
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = candidate.campaign(publish) => never,
        };
        // End the term before releasing the Lease, so that a write left over from the shutdown is not
        // sent once another replica may lead.
        let Some(term) = terms.borrow().clone() else { return outcome };
        term.end();
        if let Err(error) = candidate.release().await {
            tracing::warn!(%error, "cannot release the Lease; a standby will wait until it expires");
        }
        outcome
    }
}

impl Candidate {
    async fn campaign(&mut self, publish: impl Fn(Option<Leadership>)) -> ! {
        loop {
            let mut expiry = loop {
                match self.attempt_until_answered().await {
                    Some(expiry) => break expiry,
                    None => sleep(jittered(self.timings.lease_retry())).await,
                }
            };
            tracing::info!(identity = self.identity, "leading");
            let term = Leadership::until(expiry);
            publish(Some(term.clone()));

            while let Some(extended) = self.renew(expiry).await {
                expiry = extended;
                term.extend_to(expiry);
            }
            term.end();
            publish(None);
            tracing::warn!("lost the Lease; standing by");
        }
    }

    async fn renew(&mut self, deadline: Instant) -> Option<Instant> {
        let renewal = async {
            // Counted from the last request, like the claim, so that slow admission shortens the pause
            // and not the time for an answer.
            sleep_until(deadline - self.timings.claim() + self.timings.lease_renewal()).await;
            // After a pause of the whole process, both timers are due at once.
            if Instant::now() < deadline { self.attempt_until_answered().await } else { None }
        };
        timeout_at(deadline, renewal).await.ok().flatten().filter(|_| Instant::now() < deadline)
    }

    /// When our claim expires, or `None` if the Lease is another's.
    async fn attempt_until_answered(&mut self) -> Option<Instant> {
        loop {
            // We count from before the request and a standby counts from after it, so our claim always
            // expires first.
            let sent = Instant::now();
            match self.attempt().await {
                Ok(won) => {
                    self.failing = false;
                    self.backoff.reset();
                    return won.then(|| sent + self.timings.claim());
                }
                Err(failure) => {
                    self.log_once(&failure);
                    sleep(self.backoff.after(&failure)).await;
                }
            }
        }
    }

    async fn attempt(&mut self) -> Result<bool, Failure> {
        let found = match self.held.take() {
            Some(held) => Some(held),
            None => self.read().await?,
        };
        match (&found, &mut self.other_holder) {
            (Some(lease), _) => self.observe(lease),
            // The Lease was deleted, and its holder may not know yet, so keep waiting. But wait no
            // longer than our own lease duration: deleting the Lease is how an admin removes a holder
            // that wrote a very long one, such as a day.
            (None, Some(other)) => {
                other.expires = other.expires.min(other.last_seen + self.timings.lease);
            }
            (None, None) => {}
        }
        if self.other_holder.as_ref().is_some_and(|other| Instant::now() < other.expires) {
            return Ok(false);
        }

        let mut lease = found.unwrap_or_default();
        let spec = lease.spec.get_or_insert_default();
        let now = Some(MicroTime(Timestamp::now()));
        if !self.holds(spec) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = now.clone();
            spec.lease_transitions =
                Some(spec.lease_transitions.map_or(0, |n| n.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.timings.lease.as_secs_f64().ceil() as i32);
        self.held = Some(self.write(lease).await?);
        Ok(true)
    }

    fn observe(&mut self, lease: &Lease) {
        let version = &lease.metadata.resource_version;
        let taken = |spec: &&LeaseSpec| {
            !self.holds(spec) && spec.holder_identity.as_ref().is_some_and(|id| !id.is_empty())
        };
        let Some(spec) = lease.spec.as_ref().filter(taken) else {
            self.other_holder = None;
            return;
        };
        if self.other_holder.is_none() {
            tracing::info!(leader = ?spec.holder_identity.as_deref().unwrap_or_default(), "standing by");
        }
        let seconds = spec.lease_duration_seconds.and_then(|s| u64::try_from(s).ok());
        let duration = seconds.map_or(self.timings.lease, Duration::from_secs);
        let now = Instant::now();
        let unchanged = self.other_holder.take().filter(|other| other.version == *version);
        let expires = unchanged.map_or(now + duration, |other| other.expires);
        self.other_holder = Some(OtherHolder { version: version.clone(), last_seen: now, expires });
    }

    async fn release(&mut self) -> Result<(), Failure> {
        loop {
            // Read afresh: a renewal may have been dropped after it was sent.
            let Some(mut lease) = self.read().await? else { return Ok(()) };
            let Some(spec) = lease.spec.as_mut().filter(|spec| self.holds(spec)) else {
                return Ok(());
            };
            (spec.holder_identity, spec.lease_duration_seconds) = (Some(String::new()), Some(1));
            match self.write(lease).await {
                Err(failure) if failure.is(StatusCode::CONFLICT) => {}
                written => return written.map(drop),
            }
        }
    }

    fn holds(&self, spec: &LeaseSpec) -> bool {
        spec.holder_identity.as_ref() == Some(&self.identity)
    }

    async fn read(&self) -> Result<Option<Lease>, Failure> {
        Ok(self.leases.get_opt(&self.name).await?)
    }

    async fn write(&self, mut lease: Lease) -> Result<Lease, Failure> {
        lease.metadata.name = Some(self.name.clone());
        Ok(match lease.metadata.resource_version {
            Some(_) => self.leases.replace(&self.name, &post_params(), &lease).await?,
            None => self.leases.create(&post_params(), &lease).await?,
        })
    }

    fn log_once(&mut self, failure: &Failure) {
        // A conflict is only a lost race.
        if failure.is(StatusCode::CONFLICT) || std::mem::replace(&mut self.failing, true) {
            return;
        }
        let advice =
            remedy::for_refusal(failure, "coordination.k8s.io", "leases", "get, create, update");
        tracing::warn!(lease = self.name, error = %failure, advice, "cannot use the Lease; retrying");
    }
}
