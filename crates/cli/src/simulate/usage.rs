//! What a container really used, against what a resizer would have given it.

use std::iter;

use anyhow::ensure;
use jiff::{SignedDuration, Timestamp};
use scaling_core::{
    fit::Reading,
    resize::{Field, Key, Policy, Resource, Values},
};

use super::{container::Container, model::Shortfall};
use crate::trace::{Measure, Trace};

/// For each value, the name of its figure and the key in `-o json`.
const FIGURES: [(Resource, Field, &str, &str); 4] = [
    (Resource::Memory, Field::Requests, "Memory above its request", "secondsMemoryAboveRequest"),
    (Resource::Memory, Field::Limits, "Memory above its limit", "secondsMemoryAboveLimit"),
    (Resource::Cpu, Field::Requests, "CPU above its request", "secondsCpuAboveRequest"),
    (Resource::Cpu, Field::Limits, "CPU above its limit", "secondsCpuAboveLimit"),
];

pub(super) struct Usage {
    start: Timestamp,
    checks: Vec<Check>,
    /// What was assumed, or could not be compared.
    pub(super) notes: Vec<String>,
}

/// A managed value whose usage the trace has.
struct Check {
    value: Key,
    used: Vec<Reading>,
    name: &'static str,
    key: &'static str,
}

impl Usage {
    pub(super) fn new(policy: &Policy, given: Option<&str>, trace: &Trace) -> anyhow::Result<Self> {
        let containers = policy.containers();
        let container = given.or(containers.first().map(String::as_str)).unwrap_or_default();
        ensure!(
            containers.iter().any(|it| it == container),
            "--container: the resizer has no container {container:?}, only {}",
            containers.join(", "),
        );

        let (mut checks, mut notes) = (Vec::new(), Vec::new());
        for (resource, field, name, key) in FIGURES {
            let measure =
                if resource == Resource::Cpu { Measure::CpuUsed } else { Measure::MemoryUsed };
            let (value, used) = (Key::new(container, field, resource), trace.readings(&measure));
            if used.is_empty() {
                continue;
            }
            if policy.formulas.contains_key(&value) {
                checks.push(Check { value, used, name, key });
            } else if (resource, field) == (Resource::Memory, Field::Limits) {
                notes.push(format!(
                    "the resizer does not manage the memory limit of {container}, so this cannot \
                     show whether it would have been killed"
                ));
            }
        }
        match given {
            Some(_) if checks.is_empty() => notes.push(format!(
                "--container has no effect, as the trace has no usage of what is managed in {container}"
            )),
            None if containers.len() > 1 && !(checks.is_empty() && notes.is_empty()) => {
                notes.push(format!("the usage is taken to be that of {container}; choose with --container"));
            }
            _ => {}
        }
        Ok(Self { start: trace.start(), checks, notes })
    }

    /// The container, if the trace has its memory and the resizer manages the limit.
    pub(super) fn container(&self, held: &Values) -> Option<Container<'_>> {
        let check = self.checks.iter().find(|check| check.value.is_memory_limit())?;
        Some(Container::new(&check.value, &check.used, held))
    }

    /// One for each value that is compared.
    pub(super) fn shortfalls(&self, span: SignedDuration) -> Vec<Shortfall> {
        self.checks.iter().map(|check| Shortfall::new(check.name, check.key, span)).collect()
    }

    /// Adds a period in which the container has the values `held`. Usage holds until its next reading.
    pub(super) fn compare(
        &self,
        shortfalls: &mut [Shortfall],
        from: SignedDuration,
        lasts: SignedDuration,
        held: &Values,
    ) {
        let elapsed = |reading: &Reading| reading.at.duration_since(self.start);
        let until = from + lasts;
        for (Check { value, used, .. }, shortfall) in iter::zip(&self.checks, shortfalls) {
            let is_over =
                |used: &Reading| held.get(value).is_some_and(|held| used.amount > held.as_f64());
            let (before, after) = used.split_at(used.partition_point(|used| elapsed(used) <= from));
            let (mut since, mut was_over) = (from, before.last().is_some_and(is_over));
            for next in after.iter().take_while(|next| elapsed(next) < until) {
                shortfall.add(since, elapsed(next) - since, was_over);
                (since, was_over) = (elapsed(next), is_over(next));
            }
            shortfall.add(since, until - since, was_over);
        }
    }
}
