//! Lists and maps of which only the start is kept, so that a huge object costs little to read.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};

/// The first `N` items of a list. A null is an empty one.
#[derive(Clone, Debug)]
pub struct CappedList<T, const N: usize>(pub Vec<T>);

/// The first `N` entries of a map, sorted by key. A null is an empty one.
pub(crate) struct CappedMap<T, const N: usize>(pub(crate) Vec<(String, T)>);

struct Start<C>(PhantomData<C>);

impl<T, const N: usize> Default for CappedList<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const N: usize> Default for CappedMap<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Deserialize<'de> for CappedList<T, N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Start::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Deserialize<'de> for CappedMap<T, N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Start::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Visitor<'de> for Start<CappedList<T, N>> {
    type Value = CappedList<T, N>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(CappedList::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        let kept: Vec<_> = items.take(N).collect::<Result<_, _>>()?;
        if kept.len() == N {
            IgnoredAny.visit_seq(list)?;
        }
        Ok(CappedList(kept))
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Visitor<'de> for Start<CappedMap<T, N>> {
    type Value = CappedMap<T, N>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(CappedMap::default())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        let mut kept: Vec<(String, T)> = entries.take(N).collect::<Result<_, _>>()?;
        if kept.len() == N {
            IgnoredAny.visit_map(map)?;
        }
        kept.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(CappedMap(kept))
    }
}
