//! One running addon-resizer or CPVPA, whatever it was read from.

use std::{
    collections::BTreeMap,
    fmt::{self, Display},
};

use anyhow::bail;
use scaling_core::{
    ClusterSize, Dimension, Quantity,
    resize::{self, Key, Policy, Values},
};
use serde_json::Value;

use crate::import::{
    emit::{Target, scalar},
    read::slips::refuse_template,
};

pub(crate) const PODS: &str = "pods";

pub(crate) struct Setup {
    pub(crate) target: Target,
    pub(crate) formulas: Formulas,
    /// The setting, if any, that lets the tool leave a value below its formula.
    pub(crate) tolerance: Option<String>,
}

pub(crate) type Formulas = BTreeMap<Key, Formula>;

/// It displays as a resizer's formula. An amount of zero stands for absent.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Formula {
    pub(crate) base: Amount,
    pub(crate) step: Amount,
    pub(crate) per_step: Vec<(Term, u32)>,
    pub(crate) min: Amount,
    pub(crate) max: Amount,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Term {
    Cores,
    Nodes,
    Pods,
}

/// A quantity that keeps its spelling, since `0.5m` reads better than `500u`.
#[derive(Clone, Default)]
pub(crate) struct Amount {
    quantity: Quantity,
    spelling: String,
}

/// The lines of a resizer's spec below its target.
pub(crate) fn render(formulas: &Formulas) -> Vec<String> {
    let mut lines = Vec::new();
    if formulas.values().any(|formula| formula.reads(Term::Pods)) {
        lines.push(format!("  inputs:\n    - {{name: {PODS}, kind: Pod, allNamespaces: true}}"));
    }
    lines.push("  containers:".into());
    let mut above: Option<&Key> = None;
    for (key, formula) in formulas {
        let in_container = above.filter(|above| above.container == key.container);
        if in_container.is_none() {
            lines.push(format!("    - name: {}", scalar(&key.container)));
        }
        if in_container.is_none_or(|above| above.field != key.field) {
            lines.push(format!("      {}:", key.field.as_str()));
        }
        lines.push(format!("        {}: {formula}", key.resource.as_str()));
        above = Some(key);
    }
    lines
}

/// What a resizer with these formulas would decide by.
pub(crate) fn policy(formulas: &Formulas) -> anyhow::Result<Policy> {
    let parsed = formulas.iter().map(|(key, formula)| {
        let terms = formula.per_step.iter().map(|&(term, per_step)| {
            let dimension = match term {
                Term::Cores => Dimension::Cores,
                Term::Nodes => Dimension::Nodes,
                Term::Pods => Dimension::Input(PODS.into()),
            };
            scaling_core::Term::new(dimension, per_step.into())
        });
        let Formula { base, step, min, max, .. } = formula;
        let unbounded =
            resize::Formula::new(base.quantity, step.quantity, terms.collect::<Result<_, _>>()?)?;
        Ok((
            key.clone(),
            unbounded.between(min.quantity, (!max.is_zero()).then_some(max.quantity))?,
        ))
    });
    parsed.collect::<anyhow::Result<_>>().map(Policy::new)
}

/// Keeps each value from falling below what it is for `size` nodes or pods.
pub(crate) fn set_minimum(formulas: &mut Formulas, size: u64) -> anyhow::Result<()> {
    let mut smallest = ClusterSize::new(size, 0);
    smallest.inputs.insert(PODS.into(), size);
    let needed = policy(formulas)?.recommend(&smallest, &Values::default()).needed();
    for (formula, &quantity) in formulas.values_mut().zip(needed.values()) {
        if !formula.per_step.is_empty() {
            formula.min = Amount { quantity, spelling: quantity.to_string() };
        }
    }
    Ok(())
}

impl Formula {
    pub(crate) fn reads(&self, term: Term) -> bool {
        self.per_step.iter().any(|&(own, _)| own == term)
    }

    /// A step with no term does nothing, and nor does a term with no step. A resizer refuses both.
    pub(crate) fn tidied(mut self) -> Self {
        self.per_step.retain(|&(_, per_step)| per_step > 0 && !self.step.is_zero());
        if self.per_step.is_empty() {
            self.step = Amount::default();
        }
        self
    }
}

impl Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amount = |name, amount: &Amount| {
            let Amount { spelling, .. } = amount;
            let is_bare = spelling.ends_with(char::is_alphabetic);
            let yaml =
                if is_bare { spelling.clone() } else { Value::from(&**spelling).to_string() };
            (!amount.is_zero()).then(|| format!("{name}: {yaml}"))
        };
        let terms = self.per_step.iter().map(|(term, per_step)| match term {
            Term::Cores => format!("coresPerStep: {per_step}"),
            Term::Nodes => format!("nodesPerStep: {per_step}"),
            Term::Pods => format!("inputsPerStep: {{{PODS}: {per_step}}}"),
        });
        let base = amount("base", &self.base).or(self.step.is_zero().then(|| "base: 0".into()));
        let bounds = [amount("min", &self.min), amount("max", &self.max)].into_iter().flatten();
        let fields = base.into_iter().chain(amount("step", &self.step)).chain(terms).chain(bounds);
        write!(f, "{{{}}}", fields.collect::<Vec<_>>().join(", "))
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

    pub(crate) fn is_zero(&self) -> bool {
        self.quantity == Quantity::default()
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.quantity == other.quantity
    }
}
