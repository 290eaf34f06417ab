//! From the size of the cluster to the amount of one value.

use crate::{ClusterSize, Combine, Dimension, InvalidValue, Quantity, Term, formula::snap};

/// `base + step * ceil(combine(size / perStep))`, kept between `min` and `max`.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub(super) base: Quantity,
    pub(super) step: Quantity,
    pub(super) terms: Vec<Term>,
    /// How several terms make one.
    pub combine: Combine,
    pub(super) min: Quantity,
    pub(super) max: Option<Quantity>,
}

impl Formula {
    /// One `step` for each unit of the largest of `terms`. With neither, the value is a constant.
    pub fn new(base: Quantity, step: Quantity, terms: Vec<Term>) -> Result<Self, InvalidValue> {
        match (step == Quantity::default(), terms.is_empty()) {
            (false, true) => Err(InvalidValue::new(
                "a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0",
            )),
            (true, false) => Err(InvalidValue::new(
                "nodesPerStep, coresPerStep and inputsPerStep need a step above 0",
            )),
            _ => {
                let (combine, min) = (Combine::Max, Quantity::default());
                Ok(Self { base, step, terms, combine, min, max: None })
            }
        }
    }

    /// Keeps the amount between `min` and `max`.
    pub fn between(self, min: Quantity, max: Option<Quantity>) -> Result<Self, InvalidValue> {
        if max.is_some_and(|max| max < min) {
            return Err(InvalidValue::new("must not be below min; 0 means no maximum"));
        }
        Ok(Self { min, max, ..self })
    }

    /// Each amount, by the name of its field. One that is not set is 0.
    pub fn amounts(&self) -> [(&'static str, Quantity); 4] {
        let Self { base, step, min, max, .. } = *self;
        [("base", base), ("step", step), ("min", min), ("max", max.unwrap_or_default())]
    }

    /// The measures of the cluster that this formula reads.
    pub fn dimensions(&self) -> impl Iterator<Item = &Dimension> {
        self.terms.iter().map(|term| &term.dimension)
    }

    /// All but `min` and `max`, as a text that is stored to recognize the formula by.
    pub(super) fn slope(&self) -> String {
        let terms = self.terms.iter().map(|Term { dimension, per_replica }| match dimension {
            Dimension::Nodes => format!("nodes/{per_replica}"),
            Dimension::Cores => format!("cores/{per_replica}"),
            Dimension::Resource(name) | Dimension::Input(name) => format!("{name}/{per_replica}"),
        });
        let terms = terms.collect::<Vec<_>>().join(",");
        format!("{}+{}*{}({terms})", self.base, self.step, self.combine.as_str())
    }

    /// The number of steps if the cluster were `factor` times larger.
    pub(super) fn steps(&self, size: &ClusterSize, factor: f64) -> u64 {
        snap(self.combine.of(&self.terms, size) * factor).ceil() as u64
    }

    /// The amount before `min` and `max`.
    pub(super) fn unbounded(&self, size: &ClusterSize, factor: f64) -> Quantity {
        self.base.plus(self.step.times(self.steps(size, factor)))
    }
}
