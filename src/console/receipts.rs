//! Doing what a form asks once, however often it is sent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use crate::Result;

const KEPT: usize = 256;

type Receipt = Arc<Mutex<Option<Value>>>;

/// A browser that heard no answer can't know whether its request arrived, and sends it again under the same name.
#[derive(Default)]
pub struct Receipts(Mutex<VecDeque<(String, Receipt)>>);

impl Receipts {
    /// What `work` gives, or gave when it succeeded under `name` before.
    pub fn once(&self, name: &str, work: impl FnOnce() -> Result<Value>) -> Result<Value> {
        if name.is_empty() {
            return work();
        }
        let receipt = self.receipt(name);
        let mut receipt = receipt.lock().unwrap_or_else(PoisonError::into_inner);
        match &*receipt {
            Some(result) => Ok(result.clone()),
            None => Ok(receipt.insert(work()?).clone()),
        }
    }

    fn receipt(&self, name: &str) -> Receipt {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, receipt)) = all.iter().find(|(other, _)| other == name) {
            return Arc::clone(receipt);
        }
        all.truncate(KEPT - 1);
        all.push_front((name.to_owned(), Receipt::default()));
        Arc::clone(&all[0].1)
    }
}
