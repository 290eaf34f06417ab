//! What to read from a trace.

use jiff::tz::TimeZone;
use scaling_core::Dimension;

pub(crate) struct Layout {
    pub(crate) time_column: String,
    /// Nodes come first.
    pub(crate) columns: Vec<Column>,
    /// Whether at least one of the columns of memory and CPU must be there.
    pub(crate) needs_usage: bool,
    /// For times that have no offset.
    pub(crate) zone: TimeZone,
    /// Whose series to read, where the operator's own metrics are those of several scalers.
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
}

/// A CSV column, or the Prometheus series of that name.
#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) measure: Measure,
    /// Whether the user chose the name, so that nothing else will do.
    pub(super) is_named: bool,
    /// Whether the input may lack it.
    pub(super) is_optional: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    Nodes,
    Cores,
    Zones,
    Resource(String),
    Input(String),
    /// By the workload's busiest pod.
    MemoryUsed,
    CpuUsed,
    /// The container's, or 0 for none.
    MemoryLimit,
    /// Since the row before.
    OomKills,
}

impl Layout {
    /// The columns to read, given which the input `has`. Among them is any whose lack is an error.
    pub(super) fn select(&self, has: impl Fn(&Column) -> bool) -> Vec<Column> {
        let stand_in = |is_of_group: fn(&Measure) -> bool| {
            let mut group = self.columns.iter().filter(|column| is_of_group(&column.measure));
            let is_covered = group.clone().any(|column| !column.is_optional || has(column));
            group.next().filter(|_| !is_covered)
        };
        let size = stand_in(Measure::is_size);
        let usage = stand_in(Measure::is_usage).filter(|_| self.needs_usage);
        let read = self.columns.iter().filter(|column| !column.is_optional || has(column));
        size.into_iter().chain(read).chain(usage).cloned().collect()
    }
}

impl Column {
    /// It is called after its measure, unless the user has `given` a name.
    pub(super) fn new(measure: Measure, given: Option<&str>) -> Self {
        let name = given.unwrap_or(measure.name()).into();
        Self { name, measure, is_named: given.is_some(), is_optional: false }
    }

    pub(crate) fn optional_if(self, condition: bool) -> Self {
        Self { is_optional: condition && !self.is_named, ..self }
    }

    /// The remedy when the input has no such column.
    pub(super) fn remedy(&self) -> &'static str {
        match self.measure {
            Measure::Nodes => "name the one that counts nodes with --nodes-column",
            Measure::Cores => "the spec scales on cores, so add one or name it with --cores-column",
            Measure::Zones => "the spec has zones, so add one or give their number with --zones",
            Measure::Resource(_) => {
                "the spec scales on that resource, so add one with its allocatable total"
            }
            Measure::Input(_) => "the spec scales on that input, so add one with its count",
            Measure::MemoryUsed | Measure::CpuUsed => {
                "name the busiest pod's usage with --memory-column or --cpu-column"
            }
            Measure::MemoryLimit | Measure::OomKills => "add one",
        }
    }
}

impl Measure {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Nodes => "nodes",
            Self::Cores => "cores",
            Self::Zones => "zones",
            Self::Resource(name) | Self::Input(name) => name,
            Self::MemoryUsed => "memory-used",
            Self::CpuUsed => "cpu-used",
            Self::MemoryLimit => "memory-limit",
            Self::OomKills => "oom-kills",
        }
    }

    /// Whether it measures the cluster, and not the workload.
    pub(super) fn is_size(&self) -> bool {
        !(self.is_usage() || matches!(self, Self::MemoryLimit | Self::OomKills))
    }

    fn is_usage(&self) -> bool {
        matches!(self, Self::MemoryUsed | Self::CpuUsed)
    }

    /// Whether its values are whole numbers.
    pub(super) fn is_count(&self) -> bool {
        matches!(self, Self::Nodes | Self::Zones | Self::Input(_) | Self::OomKills)
    }
}

impl From<Dimension> for Measure {
    fn from(dimension: Dimension) -> Self {
        match dimension {
            Dimension::Cores => Self::Cores,
            Dimension::Resource(name) => Self::Resource(name),
            Dimension::Input(name) => Self::Input(name),
            Dimension::Nodes => Self::Nodes,
        }
    }
}
