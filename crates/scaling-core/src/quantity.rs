//! Kubernetes quantities, such as `3920m` and `1.5Gi`, held exactly.

use std::{fmt, iter::Sum, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::InvalidValue;

pub(crate) const NANOS_PER_UNIT: u128 = 1_000_000_000;
/// Kubernetes documents this as the largest quantity.
const MAX_NANOS: u128 = i64::MAX as u128 * NANOS_PER_UNIT;
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From 10^-9 upwards, in steps of a thousand.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// A non-negative amount of a resource. As in Kubernetes, anything finer than 10^-9 rounds up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    pub(crate) nanos: u128,
}

impl Quantity {
    pub(crate) const ONE: Self = Self { nanos: NANOS_PER_UNIT };
    pub(crate) const MEBI: Self = Self { nanos: NANOS_PER_UNIT << 20 };
    /// A thousandth of a unit, such as a millicore.
    pub const MILLI: Self = Self { nanos: NANOS_PER_UNIT / 1000 };

    /// The amount in whole units (cores, bytes, devices), to the precision of a float.
    pub fn as_f64(self) -> f64 {
        self.nanos as f64 / NANOS_PER_UNIT as f64
    }

    pub(crate) fn rounded_up(self) -> u64 {
        u64::try_from(self.nanos.div_ceil(NANOS_PER_UNIT)).unwrap_or(u64::MAX)
    }

    /// Exact in practice: `u128` holds the largest quantity of 36 billion nodes.
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos) }
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_sub(other.nanos) }
    }

    pub(crate) fn times(self, factor: u64) -> Self {
        Self { nanos: self.nanos.saturating_mul(factor.into()) }
    }

    /// It stops at the largest quantity, so that the result can be written to Kubernetes.
    pub fn next_multiple_of(self, unit: Self) -> Self {
        Self { nanos: self.nanos.min(MAX_NANOS).next_multiple_of(unit.nanos) }
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Self::plus)
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl FromStr for Quantity {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let nanos = parse_nanos(text).filter(|&nanos| nanos <= MAX_NANOS).ok_or_else(|| {
            InvalidValue(format!(
                "{text:?} is not a quantity from 0 to 2^63-1; write one such as 8, 500m or 1.5Gi"
            ))
        })?;
        Ok(Self { nanos })
    }
}

fn parse_nanos(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let number_ends = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, suffix) = text.split_at(number_ends);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = [whole, fraction].concat().parse().ok()?;

    let (twos, tens) = suffix_powers(suffix)?;
    let mantissa = digits.checked_mul(1 << twos)?;
    let exponent = i64::from(tens) + 9 - i64::try_from(fraction.len()).ok()?;
    let scale = u32::try_from(exponent.unsigned_abs()).ok().and_then(|e| 10u128.checked_pow(e));
    match (exponent >= 0, scale) {
        _ if mantissa == 0 => Some(0),
        (true, scale) => mantissa.checked_mul(scale?),
        (false, Some(scale)) => Some(mantissa.div_ceil(scale)),
        (false, None) => Some(1),
    }
}

/// The powers of two and of ten that a suffix stands for.
fn suffix_powers(suffix: &str) -> Option<(u32, i32)> {
    if let Some((twos, _)) = (10..).step_by(10).zip(BINARY_SUFFIXES).find(|(_, s)| *s == suffix) {
        return Some((twos, 0));
    }
    if let Some((tens, _)) = (-9..).step_by(3).zip(DECIMAL_SUFFIXES).find(|(_, s)| *s == suffix) {
        return Some((0, tens));
    }
    Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
}

/// Exact, with the largest suffix that leaves a whole number.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        let decimal = (0..).map(|power| 1000u128.pow(power));
        let binary = (1..).map(|power| NANOS_PER_UNIT * 1024u128.pow(power));
        let (suffix, unit) = (DECIMAL_SUFFIXES.into_iter().zip(decimal))
            .chain(BINARY_SUFFIXES.into_iter().zip(binary))
            .filter(|&(_, unit)| self.nanos.is_multiple_of(unit))
            .max_by_key(|&(_, unit)| unit)
            .unwrap_or(("n", 1));
        write!(f, "{}{suffix}", self.nanos / unit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read_exactly() {
        const G: u128 = NANOS_PER_UNIT;
        for (text, nanos) in [
            ("0", 0),
            ("4", 4 * G),
            ("+4", 4 * G),
            ("4.", 4 * G),
            (".5", G / 2),
            ("3920m", 3_920_000_000),
            ("250u", 250_000),
            ("7n", 7),
            ("0.1n", 1),
            ("10k", 10_000 * G),
            ("2M", 2_000_000 * G),
            ("1G", G * G),
            ("1E", G * G * G),
            ("1Ki", 1024 * G),
            ("1.5Gi", 1_610_612_736 * G),
            ("7Ei", (7 << 60) * G),
            ("1e3", 1000 * G),
            ("1E3", 1000 * G),
            ("12e+2", 1200 * G),
            ("5e-2", G / 20),
            ("1e-999", 1),
            ("0e999", 0),
        ] {
            assert_eq!(text.parse(), Ok(Quantity { nanos }), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused_with_the_text() {
        for text in ["", ".", "-1", "++1", "Gi", "1GB", "1K", "1.2.3", "1 Gi", "1e", "8Ei", "1e99"]
        {
            let error = text.parse::<Quantity>().unwrap_err().to_string();
            assert!(error.starts_with(&format!("{text:?} is not a quantity")), "{error}");
        }
    }

    #[test]
    fn display_picks_the_largest_exact_suffix() {
        for (text, shown) in
            [("0Gi", "0"), ("1.5Gi", "1536Mi"), ("1e3", "1k"), ("3.92", "3920m"), ("17", "17")]
        {
            assert_eq!(text.parse::<Quantity>().unwrap().to_string(), shown);
        }
    }
}
