//! The rows and columns that a subcommand wants of a dataset, as scans and a plan over them.

pub mod arguments;
pub mod lists;
pub mod reading;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use plinth::{Expr, Field, Plan, Result, ScanBuilder, Schema, SortKey, SortOrder, Split, col};

use self::lists::{Item, name_in};
use crate::dataset::Dataset;

#[derive(Clone, Default)]
pub struct Query {
    /// `None` is all of them.
    pub columns: Option<Vec<Item>>,
    pub filter: Option<Expr>,
    pub sort: Vec<(Expr, SortOrder)>,
    pub limit: Option<u64>,
    /// Columns of the output by which a last sort brings equal values together, as partitioned writes need.
    pub clusters: Vec<String>,
    pub skips_crcs: bool,
}

/// A query that has met its dataset.
#[derive(Clone)]
pub struct Prepared {
    pub dataset: Arc<Dataset>,
    pub scans: Scans,
    /// Its input is the scans' columns, and then the partitions'.
    pub plan: Plan,
    /// That of the plan, with all that the files say of a column that is only passed on.
    pub schema: Schema,
    /// Whether it reads every row before it gives any.
    pub sorts: bool,
}

/// What is read of each run of files.
#[derive(Clone)]
pub struct Scans {
    pub split: Split,
    paths: Option<Vec<String>>,
    /// The terms of the filter that name only stored columns, and those that name only the partitions'.
    filter: Option<Expr>,
    pub partition_filter: Option<Expr>,
    skips_crcs: bool,
}

impl Scans {
    pub fn of(&self, dataset: &Dataset, run: Range<usize>) -> Result<ScanBuilder> {
        let scan = dataset.scan(run, &self.split)?.check_crcs(!self.skips_crcs);
        let scan = self.paths.iter().fold(scan, |scan, paths| scan.columns(paths));
        Ok(self.filter.iter().fold(scan, |scan, filter| scan.filter(filter.clone())))
    }
}

impl Query {
    /// Whether it gives each row once, in the order of the files.
    pub fn keeps_rows(&self) -> bool {
        self.filter.is_none() && self.sort.is_empty() && self.limit.is_none() && self.clusters.is_empty()
    }

    /// The name and the expression of each computed column.
    pub fn computed(&self) -> impl Iterator<Item = (&str, &Expr)> {
        self.columns.iter().flatten().filter_map(Item::computed)
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.filter.iter().chain(self.expressions_after_filter())
    }

    fn expressions_after_filter(&self) -> impl Iterator<Item = &Expr> {
        self.computed().map(|(_, value)| value).chain(self.sort.iter().map(|(key, _)| key))
    }

    pub fn prepare(&self, dataset: &Arc<Dataset>) -> Result<Prepared> {
        let [filter, partition_filter, later] = self.split_filter(dataset);
        let split = self
            .limit
            .filter(|_| self.filter.is_none() && self.sort.is_empty())
            .map_or(Split::All, |rows| Split::Rows(0..rows));
        let scans = Scans {
            split,
            paths: self.paths(dataset, later.as_ref()),
            filter,
            partition_filter,
            skips_crcs: self.skips_crcs,
        };
        let scanned = scans.of(dataset, 0..1)?.build()?;
        let input = Schema::new([scanned.schema().fields(), dataset.partitions.fields()].concat());

        let mut plan = later.into_iter().try_fold(Plan::input(&input), |plan, condition| plan.filter(condition))?;
        let keys = Vec::from_iter(self.sort.iter().map(|(value, order)| sort_key(value, *order)));
        plan = match (self.limit, keys.is_empty()) {
            (None, true) => plan,
            (None, false) => plan.sort(&keys)?,
            (Some(rows), true) => plan.limit(0..rows),
            (Some(rows), false) => plan.top(&keys, rows)?,
        };
        let mut schema = input.clone();
        if let Some(outputs) = self.outputs(dataset) {
            plan = plan.project(outputs.iter().cloned())?;
            let field = |((name, value), own): (&(String, Expr), &Field)| {
                let passed_on = input.index_of(name).filter(|_| name_in(value).as_ref() == Some(name));
                let original = passed_on.map(|place| &input.fields()[place]);
                original.filter(|it| it.data_type() == own.data_type()).unwrap_or(own).clone()
            };
            schema = Schema::new(outputs.iter().zip(plan.schema().fields()).map(field));
        }
        if !self.clusters.is_empty() {
            plan = plan.sort(&Vec::from_iter(self.clusters.iter().map(|name| SortKey::ascending(col(name)))))?;
        }
        Ok(Prepared {
            dataset: dataset.clone(),
            scans,
            plan,
            schema,
            sorts: !(keys.is_empty() && self.clusters.is_empty()),
        })
    }

    /// The terms that the scans test, those that rule out whole partitions, and the rest. A term that names both kinds
    /// of column may guard a later one from an overflow, so it starts the rest.
    fn split_filter(&self, dataset: &Dataset) -> [Option<Expr>; 3] {
        let mut kinds = [None, None, None];
        for term in self.filter.iter().flat_map(Expr::conjuncts) {
            let names = term.columns();
            let kind = match names.iter().filter(|name| dataset.partitions.index_of(name).is_some()).count() {
                _ if kinds[2].is_some() => 2,
                0 => 0,
                count if count == names.len() => 1,
                _ => 2,
            };
            kinds[kind] = kinds[kind].take().into_iter().chain([term.clone()]).reduce(Expr::and);
        }
        kinds
    }

    /// What the scans must read: the paths that are given out, and then what the plan's expressions name beside them.
    fn paths(&self, dataset: &Dataset, filter: Option<&Expr>) -> Option<Vec<String>> {
        let given = Vec::from_iter(self.columns.as_ref()?.iter().filter_map(Item::path));
        let roots: HashSet<_> = given.iter().filter_map(|path| dataset.root_of(path)).collect();
        let named = self.expressions_after_filter().chain(filter).flat_map(Expr::columns);
        let others = named.filter(|name| dataset.root_of(name).is_none_or(|root| !roots.contains(root)));
        let mut seen = HashSet::new();
        let stored = given.into_iter().chain(others).filter(|name| dataset.partitions.index_of(name).is_none());
        Some(stored.filter(|name| seen.insert(*name)).map(String::from).collect())
    }

    /// A column is given as often as it is named whole. Paths into it give it once.
    fn outputs(&self, dataset: &Dataset) -> Option<Vec<(String, Expr)>> {
        let mut seen = HashSet::new();
        let outputs = self.columns.as_ref()?.iter().filter_map(|item| match item {
            Item::Computed(name, value) => Some((name.clone(), value.clone())),
            Item::Path(path) => {
                let root = dataset.root_of(path).unwrap_or(path);
                (seen.insert(root) || root == path).then(|| (root.into(), col(root)))
            }
        });
        Some(outputs.collect())
    }
}

fn sort_key(value: &Expr, order: SortOrder) -> SortKey {
    let key = if order.descending { SortKey::descending } else { SortKey::ascending };
    key(value.clone()).nulls_first(order.nulls_first)
}
