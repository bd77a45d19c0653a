//! Kahn's algorithm in waves.

use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GraphError {
    #[error("node `{0}`: its id is used twice")]
    RepeatedId(String),
    #[error("node `{node_id}`: its dependency `{dependency}` is not a node")]
    UnknownDependency { node_id: String, dependency: String },
    #[error("node `{0}`: it is on a cycle of dependencies")]
    Cycle(String),
}

/// Groups nodes, given as id and dependencies, into sorted stages that each depend only on earlier ones.
pub fn stages<'a>(nodes: impl IntoIterator<Item = (&'a str, &'a [String])>) -> Result<Vec<Vec<String>>, GraphError> {
    let mut graph = BTreeMap::new();
    for (id, dependencies) in nodes {
        if graph.insert(id, dependencies).is_some() {
            return Err(GraphError::RepeatedId(id.to_owned()));
        }
    }
    let mut dependants: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (&id, &dependencies) in &graph {
        for dependency in dependencies {
            if !graph.contains_key(dependency.as_str()) {
                return Err(GraphError::UnknownDependency { node_id: id.to_owned(), dependency: dependency.clone() });
            }
            dependants.entry(dependency).or_default().push(id);
        }
    }

    let mut unmet: BTreeMap<&str, usize> = graph.iter().map(|(&id, dependencies)| (id, dependencies.len())).collect();
    let mut wave: Vec<&str> = unmet.extract_if(.., |_, count| *count == 0).map(|(id, _)| id).collect();
    let mut stages = Vec::new();
    while !wave.is_empty() {
        wave.sort_unstable();
        stages.push(wave.iter().map(|&id| id.to_owned()).collect());
        let mut next = Vec::new();
        for &dependant in wave.iter().filter_map(|id| dependants.get(id)).flatten() {
            if *unmet.entry(dependant).and_modify(|count| *count -= 1).or_default() == 0 {
                unmet.remove(dependant);
                next.push(dependant);
            }
        }
        wave = next;
    }

    // What is left is on a cycle or behind one; as many steps back as there are nodes end on the cycle itself.
    let back = |id: &&str| graph.get(id)?.iter().map(String::as_str).find(|earlier| unmet.contains_key(earlier));
    match std::iter::successors(unmet.keys().next().copied(), back).nth(unmet.len()) {
        Some(id) => Err(GraphError::Cycle(id.to_owned())),
        None => Ok(stages),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staged(nodes: &[(&str, &str)]) -> Result<Vec<Vec<String>>, GraphError> {
        let nodes: Vec<(&str, Vec<String>)> =
            nodes.iter().map(|(id, after)| (*id, after.split_whitespace().map(String::from).collect())).collect();
        stages(nodes.iter().map(|(id, after)| (*id, after.as_slice())))
    }

    #[test]
    fn a_diamond_has_three_sorted_stages() {
        let stages = staged(&[("d", "c b"), ("c", "a"), ("b", "a a"), ("a", "")]).unwrap();
        assert_eq!(stages, [vec!["a"], vec!["b", "c"], vec!["d"]]);
    }

    #[test]
    fn a_broken_graph_names_the_node() {
        assert_eq!(staged(&[("a", ""), ("a", "")]), Err(GraphError::RepeatedId("a".into())));
        assert_eq!(staged(&[("a", "z"), ("z", "z")]), Err(GraphError::Cycle("z".into())));
        assert!(
            matches!(staged(&[("a", "x")]), Err(GraphError::UnknownDependency { dependency, .. }) if dependency == "x")
        );
    }
}
