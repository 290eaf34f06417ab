//! The requests and limits of a pod's containers.

use std::{
    collections::{BTreeMap, btree_map},
    ops::{Deref, DerefMut},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Quantity;

/// Names one value: a container's request or limit for one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// The container's name.
    pub container: String,
    /// Request or limit.
    pub field: Field,
    /// What is requested or limited.
    pub resource: Resource,
}

/// The two parts of a container's `resources`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    /// What the scheduler reserves.
    Requests,
    /// What the container may not exceed.
    Limits,
}

/// The resources that a resizer can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resource {
    /// In cores.
    Cpu,
    /// In bytes.
    Memory,
    /// In bytes.
    EphemeralStorage,
}

/// A map by [`Key`]. It serializes as `{CONTAINER: {requests: {memory: ...}}}`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PerValue<T>(BTreeMap<Key, T>);

/// Amounts by container, field and resource.
pub type Values = PerValue<Quantity>;

type Nested<Name, T> = BTreeMap<Name, BTreeMap<Field, BTreeMap<Resource, T>>>;

impl Key {
    /// The value at `resources.FIELD.RESOURCE` of a container.
    pub fn new(container: impl Into<String>, field: Field, resource: Resource) -> Self {
        Self { container: container.into(), field, resource }
    }

    /// Whether this is the value that a container is killed for passing.
    pub fn is_memory_limit(&self) -> bool {
        (self.field, self.resource) == (Field::Limits, Resource::Memory)
    }

    /// Every value that a container can have.
    pub(super) fn all_of(container: &str) -> impl Iterator<Item = Self> {
        let fields = [Field::Requests, Field::Limits];
        Resource::ALL
            .iter()
            .flat_map(move |&it| fields.map(|field| Self::new(container, field, it)))
    }

    /// The limit that belongs to a request, or the request that belongs to a limit.
    pub(super) fn counterpart(&self) -> Self {
        let field = if self.field == Field::Requests { Field::Limits } else { Field::Requests };
        Self { field, ..self.clone() }
    }
}

impl Field {
    /// As Kubernetes spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Limits => "limits",
        }
    }
}

impl Resource {
    /// Every resource.
    pub const ALL: &[Self] = &[Self::Cpu, Self::Memory, Self::EphemeralStorage];

    /// As Kubernetes spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::EphemeralStorage => "ephemeral-storage",
        }
    }

    /// The one that Kubernetes spells this way, if a resizer can set it.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|resource| resource.as_str() == name)
    }

    /// To a whole millicore or byte. The API server would round anything finer, or warn of it.
    pub(super) fn round_up(self, amount: Quantity) -> Quantity {
        amount.next_multiple_of(self.unit())
    }

    pub(super) fn round_down(self, amount: Quantity) -> Quantity {
        floor_to(amount.nanos, self.unit())
    }

    /// Rounded down to a whole millicore or mebibyte, as people will read it.
    pub(super) fn percent_of(self, amount: Quantity, percent: u8) -> Quantity {
        let unit = if self == Self::Cpu { Quantity::MILLI } else { Quantity::MEBI };
        floor_to(amount.nanos / 100 * u128::from(percent), unit)
    }

    /// The lowest request that `limit` is at most `ratio` times.
    pub(super) fn least_request(self, limit: Quantity, ratio: Quantity) -> Quantity {
        let nanos = limit.nanos.saturating_mul(1000).div_ceil(thousandths(ratio));
        self.round_up(Quantity { nanos })
    }

    /// The highest limit that is at most `ratio` times `request`.
    pub(super) fn greatest_limit(self, request: Quantity, ratio: Quantity) -> Quantity {
        floor_to(request.nanos.saturating_mul(thousandths(ratio)) / 1000, self.unit())
    }

    fn unit(self) -> Quantity {
        if self == Self::Cpu { Quantity::MILLI } else { Quantity::ONE }
    }
}

fn floor_to(nanos: u128, unit: Quantity) -> Quantity {
    Quantity { nanos: nanos - nanos % unit.nanos }
}

/// Kubernetes compares ratios in thousandths, and allows none below 1.
fn thousandths(ratio: Quantity) -> u128 {
    (ratio.nanos / Quantity::MILLI.nanos).max(1000)
}

impl<T> PerValue<T> {
    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Values {
    /// Takes each of the other's amounts that is higher, or new.
    pub(super) fn raise_to(&mut self, other: &Self) {
        for (key, &amount) in other.iter() {
            self.entry(key.clone()).and_modify(|own| *own = amount.max(*own)).or_insert(amount);
        }
    }
}

impl<T: Clone> PerValue<T> {
    /// The entries whose key passes a test.
    pub fn only(&self, is_wanted: impl Fn(&Key) -> bool) -> Self {
        let wanted = self.iter().filter(|(key, _)| is_wanted(key));
        wanted.map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

impl<T> Default for PerValue<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> IntoIterator for PerValue<T> {
    type Item = (Key, T);
    type IntoIter = btree_map::IntoIter<Key, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<T> Deref for PerValue<T> {
    type Target = BTreeMap<Key, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for PerValue<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<T> FromIterator<(Key, T)> for PerValue<T> {
    fn from_iter<I: IntoIterator<Item = (Key, T)>>(entries: I) -> Self {
        // `collect` would compile a sort for each of a hundred callers, which is 0.5 MB of the binary.
        let mut map = BTreeMap::new();
        map.extend(entries);
        Self(map)
    }
}

impl<T: Serialize> Serialize for PerValue<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut nested = Nested::new();
        for (key, value) in &self.0 {
            let fields = nested.entry(&key.container).or_default();
            fields.entry(key.field).or_default().insert(key.resource, value);
        }
        nested.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for PerValue<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut flat = BTreeMap::new();
        for (container, fields) in Nested::<String, T>::deserialize(deserializer)? {
            for (field, resources) in fields {
                for (resource, value) in resources {
                    flat.insert(Key::new(&container, field, resource), value);
                }
            }
        }
        Ok(Self(flat))
    }
}
