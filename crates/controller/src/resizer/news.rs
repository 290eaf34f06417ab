//! What a resizer has to announce, in its log, its events and its counters.

use proportional_scaler_api::resizer::TargetRef;
use scaling_core::resize::Write;

use super::{pod_queue::Plight, series::Counters};
use crate::report::{Notice, ObjectId};

#[derive(Clone, Debug)]
pub(crate) enum News {
    Resized(Box<Change>),
    /// A pod had another size, and no resize was under way. The text says what it got.
    Corrected {
        pod: Box<str>,
        values: String,
    },
    Evicted {
        pod: Box<str>,
        plight: Plight,
    },
    /// The text is the API server's.
    NotEvicted {
        pod: Box<str>,
        plight: Plight,
        why: String,
    },
    /// The text says where, and what follows.
    OomKilled(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(super) write: Write,
    /// Each value, old and new.
    pub(super) summary: String,
    pub(super) why: String,
    /// Whether the workload's strategy keeps a new template from the pods.
    pub(super) is_held_back: bool,
}

impl News {
    pub(super) fn announce(
        self,
        resizer: &ObjectId,
        target: &TargetRef,
        counters: &mut Counters,
    ) -> Notice {
        match self {
            Self::Resized(change) => {
                let Change { write, summary, why, is_held_back } = *change;
                counters.count(&write);
                let restarts_pods = write.restarts_pods();
                let verb = if write.restores() { "restored" } else { "resized" };
                tracing::info!(%resizer, %target, changes = summary, restarts_pods, why, "{verb}");
                let how = match (restarts_pods, is_held_back) {
                    (true, false) => "which restarts its pods",
                    (true, true) => "in its pod template",
                    (false, _) => "with no restart",
                };
                let message = format!("{verb} {target} ({summary}), {how}: {why}");
                if write.restores() {
                    Notice::warning("ResourcesRestored", message)
                } else {
                    Notice::normal("Resized", message)
                }
            }
            Self::Corrected { pod, values } => {
                tracing::info!(%resizer, %target, pod, values, "resized a pod");
                let message = format!("pod {pod} had another size, and is resized to {values}");
                Notice::normal("PodResized", message)
            }
            Self::Evicted { pod, plight } => {
                tracing::info!(%resizer, %target, pod, "evicted a pod");
                let message = format!("evicted pod {pod}, which was {}", describe(plight));
                Notice::normal("PodEvicted", message)
            }
            Self::NotEvicted { pod, plight, why } => {
                let message = format!(
                    "pod {pod} is {}, and may stay so until it is deleted, as it cannot be evicted: {why}",
                    describe(plight)
                );
                tracing::warn!(%resizer, %target, reason = "EvictionFailed", "{message}");
                Notice::warning("EvictionFailed", message)
            }
            Self::OomKilled(message) => {
                counters.count_oom_kill();
                tracing::warn!(%resizer, %target, reason = "OOMKilled", "{message}");
                Notice::warning("OOMKilled", message)
            }
        }
    }
}

fn describe(plight: Plight) -> &'static str {
    match plight {
        Plight::CrashLoop => "in an OOM crash loop below the size in force",
        Plight::NoNode => "waiting for a node above the size in force",
    }
}
