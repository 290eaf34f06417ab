//! Prometheus' JSON, read as a stream.

use std::{
    collections::BTreeMap,
    fmt::{self, Formatter},
    io::Read,
};

use anyhow::{Context, bail};
use jiff::Timestamp;
use scaling_core::fit::Reading;
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor, value},
};

use crate::trace::{
    limits::{check_row_count, check_value_count},
    series::Point,
    text::quoted,
    time,
};

/// Each series has a map of labels, which costs far more than its text.
const MAX_SERIES: usize = 100_000;

/// The result of a query that succeeded.
pub(crate) struct Reply {
    pub(crate) series: Vec<Found>,
    /// Why the result may be incomplete.
    pub(crate) warnings: Vec<String>,
}

/// Either the API's response, or the bare list of series that promtool prints.
struct Answer(Response);

#[derive(Default, Deserialize)]
struct Response {
    data: Option<Data>,
    error: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
    /// VictoriaMetrics says this where others warn.
    #[serde(default, rename = "isPartial")]
    is_partial: bool,
}

#[derive(Deserialize)]
struct Data {
    result: SeriesList,
}

#[derive(Default)]
struct SeriesList(Vec<Found>);

#[derive(Deserialize)]
pub(crate) struct Found {
    #[serde(default)]
    pub(super) metric: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) values: Samples,
    /// What an instant query has in place of `values`.
    pub(super) value: Option<IgnoredAny>,
}

#[derive(Default)]
pub(super) struct Samples(pub(super) Vec<Point>);

/// Prometheus writes times as numbers and values as strings.
struct Number(f64);

impl Reply {
    pub(crate) fn read(input: impl Read) -> anyhow::Result<Self> {
        let Answer(Response { data, error, mut warnings, is_partial }) =
            serde_json::from_reader(input).context("cannot be read as Prometheus' JSON")?;
        if let Some(error) = error {
            bail!("holds Prometheus' error, not a result: {error:?}");
        }
        let data = data.context("is JSON, but has no `data` as Prometheus' answers do")?;
        warnings.extend(is_partial.then(|| "some storage nodes did not answer".into()));
        Ok(Self { series: data.result.0, warnings })
    }
}

impl Found {
    pub(crate) fn label(&self, name: &str) -> Option<&str> {
        self.metric.get(name).map(String::as_str)
    }

    /// The samples that are amounts, which NaN is not.
    pub(crate) fn readings(&self) -> impl Iterator<Item = Reading> {
        let amounts =
            self.values.0.iter().filter(|point| (0.0..f64::INFINITY).contains(&point.value));
        amounts.filter_map(|point| {
            Some(Reading {
                at: Timestamp::from_millisecond(point.millisecond).ok()?,
                amount: point.value,
            })
        })
    }
}

// These are written out to check limits on the way, and because serde's untagged enums would hold
// a copy of the whole input.

impl<'de> Deserialize<'de> for Answer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Response::default()))
    }
}

impl<'de> Visitor<'de> for Answer {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a response or a list of series")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        Response::deserialize(value::MapAccessDeserializer::new(map)).map(Self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        let result = SeriesList::default().visit_seq(list)?;
        Ok(Self(Response { data: Some(Data { result }), ..self.0 }))
    }
}

impl<'de> Deserialize<'de> for SeriesList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for SeriesList {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a list of series")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        let mut values = 0;
        while let Some(mut found) = list.next_element::<Found>()? {
            values += found.values.0.len();
            check_value_count(values).map_err(A::Error::custom)?;
            if self.0.len() == MAX_SERIES {
                let problem = format!("more than {MAX_SERIES} series; sum them in the query");
                return Err(A::Error::custom(problem));
            }
            found.values.0.shrink_to_fit();
            self.0.push(found);
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Samples {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a list of [time, value] pairs")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut pairs: A) -> Result<Self, A::Error> {
        let mut place = 0;
        while let Some((Number(time), Number(value))) = pairs.next_element()? {
            place += 1;
            check_row_count(self.0.len() + 1).map_err(A::Error::custom)?;
            let (millisecond, _) = time::from_number(time)
                .map_err(|_| A::Error::custom(format!("{time:?} is not a Unix time")))?;
            self.0.push(Point { millisecond, value, place });
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0.0))
    }
}

impl Visitor<'_> for Number {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        Ok(Self(number))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        let not_a_number = |_| E::custom(format!("{} is not a number", quoted(text)));
        text.trim().parse().map(Self).map_err(not_a_number)
    }
}
