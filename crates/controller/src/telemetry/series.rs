//! The series of each object, read at scrape time from what it last reported.

use std::{collections::BTreeMap, iter, sync::Arc};

use parking_lot::Mutex;
use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};

pub(super) const PREFIX: &str = "proportional_scaler";

/// A sample takes a kilobyte until it is text.
const OBJECTS_IN_A_PART: usize = 32;

type Labels<'a> = &'a [(&'a str, &'a str)];
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Labels<'_>, Option<f64>);
/// A namespace and a name.
type Key = Arc<[String; 2]>;

/// A metric's name after the prefix, its help, and how to read one object's samples.
pub(crate) type Family<T> = (&'static str, &'static str, fn(&T, Emit<'_>));

/// The metrics of one kind, with a `T` for each object.
pub(crate) struct Table<T: 'static> {
    /// The labels for an object's namespace and name.
    key_labels: [&'static str; 2],
    families: &'static [Family<T>],
    rows: Mutex<BTreeMap<Key, Arc<Mutex<T>>>>,
}

/// One object's series, which last until this is dropped.
pub(crate) struct Row<T: 'static> {
    table: Arc<Table<T>>,
    key: Key,
    value: Arc<Mutex<T>>,
}

pub(crate) trait Gather: Send + Sync {
    /// Each family that has a sample, in parts that are built only when they are asked for.
    fn gather(&self) -> Box<dyn Iterator<Item = MetricFamily> + Send>;
}

impl<T> Table<T> {
    pub(crate) fn new(key_labels: [&'static str; 2], families: &'static [Family<T>]) -> Arc<Self> {
        Arc::new(Self { key_labels, families, rows: Mutex::default() })
    }

    /// Replaces the row of an earlier object of that name.
    pub(crate) fn insert(self: &Arc<Self>, namespace: &str, name: &str, value: T) -> Row<T> {
        let key = Arc::new([namespace.into(), name.into()]);
        let value = Arc::new(Mutex::new(value));
        self.rows.lock().insert(key.clone(), value.clone());
        Row { table: self.clone(), key, value }
    }
}

impl<T: Clone + Send> Gather for Table<T> {
    fn gather(&self) -> Box<dyn Iterator<Item = MetricFamily> + Send> {
        let [namespace_label, name_label] = self.key_labels;
        let rows: Vec<_> =
            self.rows.lock().iter().map(|(key, row)| (key.clone(), row.lock().clone())).collect();
        let starts = (0..rows.len()).step_by(OBJECTS_IN_A_PART);
        let parts = self.families.iter().flat_map(move |it| iter::repeat(it).zip(starts.clone()));
        Box::new(parts.filter_map(move |(&(name, help, read), start)| {
            let kind =
                if name.ends_with("_total") { MetricType::COUNTER } else { MetricType::GAUGE };
            let mut family = MetricFamily::default();
            family.set_name(format!("{PREFIX}_{name}"));
            family.set_help(help.into());
            family.set_field_type(kind);
            for (key, row) in rows.iter().skip(start).take(OBJECTS_IN_A_PART) {
                let own = [(namespace_label, key[0].as_str()), (name_label, &key[1])];
                read(row, &mut |labels, value| {
                    let sample = value.map(|value| sample(kind, &[&own, labels].concat(), value));
                    family.mut_metric().extend(sample);
                });
            }
            (!family.get_metric().is_empty()).then_some(family)
        }))
    }
}

impl<T> Row<T> {
    pub(crate) fn update(&self, change: impl FnOnce(&mut T)) {
        change(&mut self.value.lock());
    }
}

impl<T> Drop for Row<T> {
    fn drop(&mut self) {
        let mut rows = self.table.rows.lock();
        if rows.get(&self.key).is_some_and(|row| Arc::ptr_eq(row, &self.value)) {
            rows.remove(&self.key);
        }
    }
}

fn sample(kind: MetricType, labels: Labels<'_>, value: f64) -> Metric {
    let pair = |&(name, value): &(&str, &str)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.into());
        pair.set_value(value.into());
        pair
    };
    let mut metric = Metric::from_label(labels.iter().map(pair).collect());
    if kind == MetricType::COUNTER {
        let mut counter = Counter::default();
        counter.set_value(value);
        metric.set_counter(counter);
    } else {
        let mut gauge = Gauge::default();
        gauge.set_value(value);
        metric.set_gauge(gauge);
    }
    metric
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Arc<Table<&'static str>> {
        Table::new(["ns", "name"], &[("x", "", |text, emit| emit(&[("text", text)], Some(1.0)))])
    }

    fn samples(table: &Table<&'static str>) -> Vec<String> {
        let families: Vec<_> = table.gather().collect();
        let text = prometheus::TextEncoder::new().encode_to_string(&families).unwrap();
        text.lines().filter(|line| !line.starts_with('#')).map(String::from).collect()
    }

    #[test]
    fn any_text_stays_inside_its_label() {
        let table = table();
        let _row = table.insert("a", "b", "\"} 2\n\\");
        assert_eq!(
            samples(&table),
            [r#"proportional_scaler_x{ns="a",name="b",text="\"} 2\n\\"} 1"#]
        );
    }

    #[test]
    fn a_deleted_object_does_not_take_the_series_of_its_successor() {
        let table = table();
        let (old, new) = (table.insert("a", "b", "old"), table.insert("a", "b", "new"));
        drop(old);
        assert_eq!(samples(&table), [r#"proportional_scaler_x{ns="a",name="b",text="new"} 1"#]);
        drop(new);
        assert_eq!(samples(&table), [""; 0]);
    }
}
