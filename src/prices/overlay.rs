//! A policy's declared prices, laid over the table.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::sheet::FEES;
use super::table::undated;
use super::{Card, Model, Period, Sheet, Table, Unpriced, class_name};
use crate::money::Usd;
use crate::providers::{Class, Shape, Tier};
use crate::text;

/// A price from the policy, for a million tokens.
#[derive(Clone, Debug)]
pub struct Declared {
    pub input: Usd,
    pub output: Usd,
    /// `None` bills cached input as any other.
    pub cached_input: Option<Usd>,
    pub max_input_tokens: Option<u64>,
    pub max_output_tokens: Option<u64>,
}

/// Every model that can be priced under one policy.
#[derive(Debug)]
pub struct Prices {
    table: Arc<Table>,
    declared: BTreeMap<String, Model>,
}

impl Prices {
    pub fn new(table: Arc<Table>, declared: &BTreeMap<String, Declared>) -> Self {
        let model = |(name, price): (&String, &Declared)| {
            let model = Model {
                id: name.into(),
                sheet: Arc::new(price.over(table.find(name).map(Model::sheet))),
                declared: true,
            };
            (name.clone(), model)
        };
        let declared = declared.iter().map(model).collect();
        Self { table, declared }
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let declared = self.declared.keys().map(String::as_str);
        declared.chain(self.table.ids())
    }

    /// The model with exactly this name, or the one that it is a dated snapshot of.
    pub fn model(&self, name: &str) -> Option<&Model> {
        if let Some(model) = self.declared.get(name) {
            return Some(model);
        }
        let listed = self.table.listed(name);
        let Some(stem) = undated(name) else {
            return listed;
        };
        // A declared price covers the model's snapshots, except one with a list price of its own.
        let priced_alike = |snapshot: &Model| {
            let model = self.table.listed(stem);
            model.is_some_and(|model| base_rates(model).eq(base_rates(snapshot)))
        };
        match self.declared.get(stem) {
            Some(declared) if listed.is_none_or(priced_alike) => Some(declared),
            _ => listed.or_else(|| self.table.listed(stem)),
        }
    }

    /// The priced model that `name` is most likely meant for.
    pub fn nearest(&self, name: &str) -> Option<&str> {
        let under_provider = |id: &&str| id.split_once('/').is_some_and(|(_, rest)| rest == name);
        let without_provider = || Some(self.model(name.split_once('/')?.1)?.id());
        self.ids()
            .find(under_provider)
            .or_else(without_provider)
            .or_else(|| text::nearest(name, shortlist(name, self.ids())))
    }

    /// As `model`, with a refusal that calls the name `what` and does not repeat it.
    pub fn require(&self, name: &str, what: &str) -> Result<&Model, Unpriced> {
        const REMEDY: &str = "run `paveo price update`, or declare it under `prices` in the policy";
        self.model(name).ok_or_else(|| Unpriced {
            what: format!("{what} has no price"),
            remedy: match self.nearest(name) {
                Some(nearest) => format!("did you mean `{nearest}`? If not, {REMEDY}"),
                None => REMEDY.into(),
            },
        })
    }
}

/// The few ids that share the most letter pairs with `name`.
///
/// Edit distances to the whole table would stall the daemon for milliseconds on each refusal.
fn shortlist<'k>(
    name: &str,
    known: impl Iterator<Item = &'k str>,
) -> impl Iterator<Item = &'k str> {
    const KEPT: usize = 16;
    // In upper case, six bits tell apart the characters of a model name.
    let slot = |pair: &[u8]| {
        let [a, b] = [pair[0], pair[1]].map(|byte| usize::from(byte.to_ascii_uppercase() & 63));
        a << 6 | b
    };
    let mut in_name = [false; 1 << 12];
    for pair in name.as_bytes().windows(2) {
        in_name[slot(pair)] = true;
    }
    let rank = |id: &'k str| {
        let shared = id.as_bytes().windows(2).filter(|pair| in_name[slot(pair)]).count();
        (Reverse(shared * 1000 / (id.len() + name.len()).max(1)), id)
    };
    let mut ranked: Vec<_> = known.map(rank).collect();
    if ranked.len() > KEPT {
        ranked.select_nth_unstable(KEPT);
    }
    ranked.into_iter().take(KEPT).map(|(_, id)| id)
}

fn base_rates(model: &Model) -> impl Iterator<Item = [Usd; 2]> {
    let bases = model.sheet.periods.iter().filter_map(Period::base);
    bases.map(|card| [card.plain(Class::Input), card.plain(Class::Output)])
}

impl Declared {
    fn over(&self, listed: Option<&Sheet>) -> Sheet {
        let periods = match listed {
            Some(sheet) => sheet.periods.iter().map(|p| self.rescale(p)).collect(),
            None => [Period::always([self.card()].into())].into(),
        };
        Sheet {
            shape: listed.map_or(Shape::Generic, |sheet| sheet.shape),
            window: self.max_input_tokens.or_else(|| listed?.window),
            max_output: self.max_output_tokens.or_else(|| listed?.max_output),
            regional_percent: listed.map_or(0, |sheet| sheet.regional_percent),
            always_searches: listed.is_some_and(|sheet| sheet.always_searches),
            periods,
        }
    }

    /// The rates of a model that only the policy knows.
    fn card(&self) -> Card {
        let usd = [
            (Class::Input, self.input),
            (Class::CacheRead, self.cached_input.unwrap_or(self.input)),
            // Where cache writes are reported at all, this is what they cost.
            (Class::CacheWrite, self.input.scaled(5, 4)),
            (Class::Output, self.output),
            (Class::AudioOutput, self.output),
            (Class::ImageOutput, self.output),
        ];
        Card { tier: Tier::Standard, above: 0, usd: usd.into() }
    }

    /// Moves every token rate by as much as the declared price moves the plain one.
    fn rescale(&self, period: &Period) -> Period {
        let mut rescaled = period.clone();
        let Some(base) = period.base() else {
            return rescaled;
        };
        let plain = self.card();
        for card in &mut rescaled.cards {
            let input = card.plain(Class::Input);
            card.usd.remove(&Class::AudioCacheRead);
            for (class, rate) in card.usd.iter_mut().filter(|(c, _)| !FEES.contains(c)) {
                *rate = plain.plain(*class).in_proportion(*rate, base.plain(*class));
            }
            let cached = self.cached_input.unwrap_or(self.input);
            let cached = cached.in_proportion(input, base.plain(Class::Input));
            card.usd.insert(Class::CacheRead, cached);
        }
        rescaled
    }
}

/// A warning, if `declared` is below the table's price or limits for the same model.
pub fn undercuts(table: &Table, name: &str, declared: &Declared, now: Timestamp) -> Option<String> {
    let sheet = table.find(name)?.sheet();
    let listed = sheet.at(now)?.base()?;
    let own = declared.card();
    let rates = [Class::Input, Class::CacheRead, Class::Output].into_iter().filter_map(|class| {
        let (own, listed) = (own.rate(class)?, listed.rate(class)?);
        let class = class_name(class);
        (own < listed).then(|| format!("{class} {} against {}", own.dollars(), listed.dollars()))
    });
    let limits = [
        ("max_input_tokens", declared.max_input_tokens, sheet.window),
        ("max_output_tokens", declared.max_output_tokens, sheet.max_output),
    ]
    .into_iter()
    .filter_map(|(key, own, listed)| {
        let (own, listed) = own.zip(listed)?;
        (own < listed).then(|| format!("{key} {own} against {listed}"))
    });
    let lower: Vec<_> = rates.chain(limits).collect();
    (!lower.is_empty()).then(|| {
        format!(
            "`{name}` is declared below the price table ({}), so budgets may count less than is billed",
            lower.join(", ")
        )
    })
}
