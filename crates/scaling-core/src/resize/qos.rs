//! A pod's quality of service class, which no resize in place may change.

use super::{Field, Key, Resource};
use crate::Quantity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Qos {
    BestEffort,
    Burstable,
    Guaranteed,
}

impl Qos {
    /// The class of a pod that has only this container.
    pub(super) fn of(container: &str, value: impl Fn(&Key) -> Option<Quantity>) -> Self {
        let [cpu, memory] = [Resource::Cpu, Resource::Memory].map(|resource| {
            let amounts = [Field::Requests, Field::Limits].map(|field| {
                value(&Key::new(container, field, resource)).filter(|it| *it > Quantity::default())
            });
            match amounts {
                [None, None] => Self::BestEffort,
                [request, limit] if request == limit => Self::Guaranteed,
                _ => Self::Burstable,
            }
        });
        cpu.beside(memory)
    }

    pub(super) fn beside(self, other: Self) -> Self {
        if self == other { self } else { Self::Burstable }
    }
}
