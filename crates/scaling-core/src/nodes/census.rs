//! The nodes of a cluster, and those that have lately stopped being Ready.

use std::{collections::HashMap, mem, sync::Arc};

use jiff::Timestamp;

use super::{
    node::{Allocatable, Label, Node, SharedNode, Taint},
    pool::Pool,
};
use crate::not_ready::hold_end;

/// Every node of a cluster, by name.
#[derive(Debug, Default)]
pub struct Census {
    nodes: HashMap<Arc<str>, Arc<SharedNode>>,
    staged: HashMap<Arc<str>, Arc<SharedNode>>,
    /// The nodes that recently turned NotReady. An entry stays even if its node is deleted.
    failures: HashMap<Arc<str>, FailedNode>,
    /// No failure's hold ends before this.
    next_hold_end: Option<Timestamp>,
    labels: Pool<Label>,
    taints: Pool<Taint>,
    allocatable: Pool<Allocatable>,
}

/// A node that came, went or changed. Apply it to every [`Tally`](super::Tally) of the census.
#[derive(Debug)]
pub struct NodeChange<'a> {
    pub(super) name: &'a str,
    pub(super) before: NodeState,
    pub(super) after: NodeState,
    /// Set if the census then forgot the failures whose hold had ended by this instant.
    pub(super) expired_by: Option<Timestamp>,
}

#[derive(Debug)]
pub(super) struct NodeState {
    pub(super) shared: Option<Arc<SharedNode>>,
    pub(super) failure: Option<FailedNode>,
}

/// A node that was seen to stop being Ready, and has not been Ready since.
#[derive(Clone, Debug)]
pub(super) struct FailedNode {
    pub(super) last_ready: Arc<SharedNode>,
    pub(super) hold_end: Timestamp,
}

impl Census {
    /// Adds or updates a node. A heartbeat is no change. A node that has turned NotReady causes no
    /// scale-down for 60 s from `now`.
    pub fn put<'a>(&mut self, name: &'a str, node: Node, now: Timestamp) -> Option<NodeChange<'a>> {
        if self.knows(name, &node) {
            return None;
        }
        let shared = self.share(node);
        let old = self.nodes.insert(name.into(), shared.clone());
        let before = self.state(name, old.clone());
        if shared.ready {
            self.failures.remove(name);
        } else if let Some(last_ready) = old.filter(|old| old.ready) {
            self.note_failure(name.into(), last_ready, now);
        }
        let after = self.state(name, Some(shared));
        let expired_by = self.expire_failures(now).then_some(now);
        Some(NodeChange { name, before, after, expired_by })
    }

    /// Whether [`Self::put`] would change nothing.
    pub fn knows(&self, name: &str, node: &Node) -> bool {
        self.nodes.get(name).is_some_and(|known| known.describes(node))
    }

    /// Removes a node, if it is known.
    pub fn remove<'a>(&mut self, name: &'a str) -> Option<NodeChange<'a>> {
        let shared = self.nodes.remove(name)?;
        let (before, after) = (self.state(name, Some(shared)), self.state(name, None));
        Some(NodeChange { name, before, after, expired_by: None })
    }

    /// Whether a node exists and is Ready.
    pub fn is_ready(&self, name: &str) -> bool {
        self.nodes.get(name).is_some_and(|node| node.ready)
    }

    /// Starts a full list, dropping any earlier one that was never finished.
    pub fn start_list(&mut self) {
        self.staged.clear();
    }

    /// Adds a node to the list under way. It does not count until [`Self::finish_list`].
    pub fn stage(&mut self, name: &str, node: Node) {
        // Most nodes are as they were, so a second list costs little memory beside the first.
        let (name, shared) = match self.nodes.get_key_value(name) {
            Some((name, known)) if known.describes(&node) => (name.clone(), known.clone()),
            _ => (name.into(), self.share(node)),
        };
        self.staged.insert(name, shared);
    }

    /// Replaces all nodes with the list. Every tally must then be counted afresh. Nodes that were Ready
    /// before the list, and are not Ready in it, cause no cut for 60 s from `now`.
    pub fn finish_list(&mut self, now: Timestamp) {
        for (name, before) in mem::take(&mut self.nodes) {
            if before.ready && self.staged.get(&name).is_some_and(|node| !node.ready) {
                self.note_failure(name, before, now);
            }
        }
        self.nodes = mem::take(&mut self.staged);
        self.failures.retain(|name, _| !self.nodes.get(name).is_some_and(|node| node.ready));
        self.expire_failures(now);
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = (&str, &SharedNode)> {
        self.nodes.iter().map(|(name, shared)| (&**name, &**shared))
    }

    /// Each with the node as it is now, unless it has been deleted.
    pub(super) fn failures(&self) -> impl Iterator<Item = (&FailedNode, Option<&SharedNode>)> {
        self.failures.iter().map(|(name, failure)| (failure, self.nodes.get(name).map(Arc::as_ref)))
    }

    fn state(&self, name: &str, shared: Option<Arc<SharedNode>>) -> NodeState {
        NodeState { shared, failure: self.failures.get(name).cloned() }
    }

    fn note_failure(&mut self, name: Arc<str>, last_ready: Arc<SharedNode>, now: Timestamp) {
        let hold_end = hold_end(now);
        self.next_hold_end = Some(self.next_hold_end.map_or(hold_end, |next| next.min(hold_end)));
        self.failures.insert(name, FailedNode { last_ready, hold_end });
    }

    /// Forgets the failures whose hold has ended, and returns whether there were any. Checking
    /// `next_hold_end` first avoids one scan of all failures per node when many nodes fail together.
    fn expire_failures(&mut self, now: Timestamp) -> bool {
        let is_due = self.next_hold_end.is_some_and(|next| next <= now);
        if is_due {
            self.failures.retain(|_, failure| failure.hold_end > now);
            self.failures.shrink_to_fit();
            self.next_hold_end = self.failures.values().map(|failure| failure.hold_end).min();
        }
        is_due
    }

    fn share(&mut self, node: Node) -> Arc<SharedNode> {
        Arc::new(SharedNode {
            is_departing: node.is_departing(),
            is_virtual: node.is_virtual(),
            labels: self.labels.share(node.labels),
            taints: self.taints.share(node.taints),
            allocatable: self.allocatable.share(node.allocatable),
            ready: node.ready,
            cordoned: node.cordoned,
        })
    }
}
