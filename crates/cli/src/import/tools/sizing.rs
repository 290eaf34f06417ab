//! One running addon-resizer or CPVPA, whatever it was read from.

use std::collections::BTreeMap;

use anyhow::bail;
use jiff::Timestamp;
use scaling_core::{
    ClusterSize, Dimension, Quantity,
    resize::{self, Key, Policy, Workload},
};

use crate::import::read::{slips::refuse_template, target::Target};

pub(crate) struct Setup {
    pub(crate) target: Target,
    pub(crate) formulas: Formulas,
    /// The setting, if any, that lets the tool leave a value below its formula.
    pub(crate) tolerance: Option<String>,
    /// Whether it resizes running pods, and leaves their template alone.
    pub(crate) is_in_place: bool,
}

pub(crate) type Formulas = BTreeMap<Key, Formula>;

/// An amount of zero stands for absent.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Formula {
    pub(crate) base: Amount,
    pub(crate) step: Amount,
    pub(crate) per_step: BTreeMap<Term, u32>,
    pub(crate) min: Amount,
    pub(crate) max: Amount,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Term {
    Cores,
    Nodes,
    Pods,
}

/// A quantity that keeps its spelling, since `0.5m` reads better than `500u`.
#[derive(Clone, Default)]
pub(crate) struct Amount {
    pub(super) quantity: Quantity,
    spelling: String,
}

/// Keeps each value from falling below what it is after this many steps.
pub(crate) fn set_minimum(formulas: &mut Formulas, steps: u64) -> anyhow::Result<()> {
    for (key, formula) in formulas.iter_mut().filter(|(_, formula)| !formula.step.is_zero()) {
        let each_node = vec![scaling_core::Term::new(Dimension::Nodes, 1.0)?];
        let plain = resize::Formula::new(formula.base.quantity, formula.step.quantity, each_node)?;
        let policy = Policy::new([(key.clone(), plain)].into_iter().collect());
        let needed = policy
            .recommend(&ClusterSize::new(steps, 0), Workload::none(), Timestamp::UNIX_EPOCH)
            .needed();
        formula.min = needed[key].into();
    }
    Ok(())
}

impl Formula {
    pub(crate) fn reads(&self, term: Term) -> bool {
        self.per_step.contains_key(&term)
    }

    /// A step with no term does nothing, and nor does a term with no step. A resizer refuses both.
    pub(crate) fn tidied(mut self) -> Self {
        self.per_step.retain(|_, per_step| *per_step > 0 && !self.step.is_zero());
        if self.per_step.is_empty() {
            self.step = Amount::default();
        }
        self
    }
}

impl Amount {
    /// `setting` is where the user wrote it.
    pub(crate) fn parse(setting: &str, text: &str) -> anyhow::Result<Self> {
        match refuse_template(text).and_then(|()| Ok(text.trim().parse()?)) {
            Ok(quantity) => Ok(Self { quantity, spelling: text.trim().into() }),
            Err(error) => bail!("{setting}: {error}"),
        }
    }

    /// Rounded up to whole thousandths, in which CPVPA computes.
    pub(crate) fn in_thousandths(self) -> Self {
        let rounded = self.quantity.next_multiple_of(Quantity::MILLI);
        if rounded == self.quantity { self } else { rounded.into() }
    }

    pub(crate) fn spelling(&self) -> &str {
        &self.spelling
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.quantity == Quantity::default()
    }
}

impl From<Quantity> for Amount {
    fn from(quantity: Quantity) -> Self {
        Self { quantity, spelling: quantity.to_string() }
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.quantity == other.quantity
    }
}
