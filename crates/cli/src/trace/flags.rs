//! The flags that say how to read a trace.

use jiff::tz::TimeZone;

use super::layout::{Column, Layout, Measure};

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// The CSV column of times [default: time]
    #[arg(long, value_name = "NAME", requires = "trace")]
    time_column: Option<String>,
    /// The CSV column or Prometheus series that counts nodes [default: nodes]
    #[arg(long, value_name = "NAME", requires = "trace")]
    nodes_column: Option<String>,
    /// The CSV column or Prometheus series that sums allocatable cores [default: cores]
    #[arg(long, value_name = "NAME", requires = "trace")]
    cores_column: Option<String>,
    /// The CSV column or Prometheus series of the busiest pod's memory, in bytes or as in 535Mi
    /// [default: memory-used]
    #[arg(long, value_name = "NAME", requires = "trace")]
    memory_column: Option<String>,
    /// The CSV column or Prometheus series of the busiest pod's CPU, in cores or as in 250m
    /// [default: cpu-used]
    #[arg(long, value_name = "NAME", requires = "trace")]
    cpu_column: Option<String>,
    /// The zone of times that have no offset, and of times shown, such as Asia/Tokyo [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get, requires = "trace")]
    pub(crate) time_zone: Option<TimeZone>,
}

impl Flags {
    /// What the user calls the column of a measure.
    pub(crate) fn name_of(&self, measure: &Measure) -> Option<&str> {
        match measure {
            Measure::Nodes => self.nodes_column.as_deref(),
            Measure::Cores => self.cores_column.as_deref(),
            Measure::MemoryUsed => self.memory_column.as_deref(),
            Measure::CpuUsed => self.cpu_column.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn column(&self, measure: Measure) -> Column {
        let given = self.name_of(&measure);
        Column::new(measure, given)
    }

    /// `namespace` and `name` choose among the operator's own metrics.
    pub(crate) fn layout(
        &self,
        columns: Vec<Column>,
        namespace: Option<&str>,
        name: &str,
    ) -> Layout {
        Layout {
            time_column: self.time_column.as_deref().unwrap_or("time").into(),
            columns,
            needs_usage: false,
            zone: self.time_zone.clone().unwrap_or(TimeZone::UTC),
            namespace: namespace.map(Into::into),
            name: name.into(),
        }
    }
}
