//! Variables, with changes that can be taken back.

use foldhash::HashMap;

use super::site::Site;
use super::value::Value;

pub type Changes = Vec<(String, Value)>;

#[derive(Default)]
pub struct Scope {
    values: HashMap<String, Value>,
    /// What each change replaced.
    journal: Vec<(String, Option<Value>)>,
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.replace(name, Some(value));
    }

    pub fn replace(&mut self, name: &str, value: Option<Value>) {
        let old = self.put(name, value);
        self.journal.push((name.into(), old));
    }

    fn put(&mut self, name: &str, value: Option<Value>) -> Option<Value> {
        match value {
            Some(value) => self.values.insert(name.into(), value),
            None => self.values.remove(name),
        }
    }

    pub fn checkpoint(&self) -> usize {
        self.journal.len()
    }

    /// Takes back what has changed since `checkpoint`, and returns it.
    pub fn undo(&mut self, checkpoint: usize) -> Changes {
        if checkpoint == self.journal.len() {
            return Changes::new();
        }
        let mut changes = HashMap::default();
        for (name, old) in self.journal.split_off(checkpoint).into_iter().rev() {
            let latest = self.put(&name, old);
            changes.entry(name).or_insert(latest);
        }
        changes.into_iter().filter_map(|(name, latest)| Some((name, latest?))).collect()
    }

    /// Gives each variable every value that it has after one of `arms`. Returns the bytes copied.
    pub fn merge(&mut self, arms: Vec<Changes>, site: &Site) -> usize {
        if arms.iter().all(Vec::is_empty) {
            return 0;
        }
        let (count, mut copied) = (arms.len(), 0);
        let mut gathered: HashMap<String, Vec<Value>> = HashMap::default();
        for (name, value) in arms.into_iter().flatten() {
            gathered.entry(name).or_default().push(value);
        }
        for (name, mut values) in gathered {
            if values.len() < count {
                let before = self.get(&name).cloned().or_else(|| site.variable(&name));
                values.push(before.unwrap_or_default());
            }
            let merged = Value::any_of(values);
            copied += merged.size();
            self.set(&name, merged);
        }
        copied
    }
}
