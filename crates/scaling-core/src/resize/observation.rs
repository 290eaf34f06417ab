//! What the caller has seen of the cluster and of the target.

use jiff::SignedDuration;

use super::{Progress, Workload};
use crate::ClusterSize;

/// The world at the moment of a decision.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// The cluster.
    pub size: &'a ClusterSize,
    /// How far `size` can be trusted.
    pub count: Count,
    /// The target.
    pub workload: &'a Workload,
    /// Whether the target or the spec may be out of date. If so, nothing is lowered.
    pub is_stale: bool,
    /// Whether the target is still replacing its pods.
    pub rolling_out: bool,
    /// The target's pods, once its controller has reported on the template that it has now.
    pub pods: Option<Pods<'a>>,
    /// How far they have followed the size in force. `None` unless they are resized in place.
    pub in_place: Option<&'a Progress>,
    /// The longest that a resize may wait for a pod that is missing, unschedulable or out of room.
    pub longest_stall: SignedDuration,
}

/// The state of the watches that a cluster's size comes from. Nothing shrinks unless it is current.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Count {
    /// They are up to date.
    #[default]
    Current,
    /// A watch may have missed a change.
    Stale,
    /// An input's kind is not served. The shrink timer starts afresh when it returns.
    Unserved,
    /// The first count is under way. The formulas raise nothing either, as that would cost a second
    /// rollout once it is done.
    Pending,
}

/// How a workload's pods are doing.
#[derive(Clone, Copy, Debug)]
pub struct Pods<'a> {
    /// How many it should have, without a rollout's surge.
    pub wanted: u32,
    /// How many are available.
    pub available: u32,
    /// Whether one may be starting or terminating.
    pub are_changing: bool,
    /// What keeps a pod from running, if anything does.
    pub obstacle: Option<Obstacle<'a>>,
}

/// Why a workload lacks a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle<'a> {
    /// The API server refuses to create it, with this message.
    Refused(&'a str),
    /// It has not been created. A StatefulSet or a DaemonSet does not say why.
    Missing,
    /// The scheduler has found no node for it, with this message.
    Unschedulable(&'a str),
}

impl<'a> Observation<'a> {
    /// Time for a node autoscaler to add a node.
    pub const LONGEST_STALL: SignedDuration = SignedDuration::from_mins(5);

    /// A workload at rest, on a cluster whose size is up to date.
    pub fn new(size: &'a ClusterSize, workload: &'a Workload) -> Self {
        Self {
            size,
            count: Count::Current,
            workload,
            is_stale: false,
            rolling_out: false,
            pods: None,
            in_place: None,
            longest_stall: Self::LONGEST_STALL,
        }
    }
}
