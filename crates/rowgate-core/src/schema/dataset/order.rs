//! Orders the tables of a dataset by their foreign keys.

use super::foreign_key::ForeignKey;
use super::table::Table;

/// Returns the indexes of `tables`, each after its parents, and sets [`ForeignKey::is_cyclic`].
///
/// Within a cycle, a table follows the parents that its required columns reference, if that is possible.
pub fn find_load_order(tables: &mut [Table]) -> Vec<usize> {
    let has_required_columns = |table: &Table, foreign_key: &ForeignKey| {
        let columns = &table.schema.link_keys[foreign_key.key_index].columns;
        columns.iter().all(|&index| table.schema.get_column(index).required)
    };
    let cycle_ranks = rank_components(&list_parents(tables, |_, _| true));
    let required_ranks = rank_components(&list_parents(tables, has_required_columns));
    for (table, &rank) in tables.iter_mut().zip(&cycle_ranks) {
        for foreign_key in &mut table.foreign_keys {
            foreign_key.is_cyclic =
                foreign_key.parent.is_some_and(|parent| cycle_ranks[parent.table_index] == rank);
        }
    }
    let mut load_order = Vec::from_iter(0..tables.len());
    load_order.sort_by_key(|&index| (cycle_ranks[index], required_ranks[index]));
    load_order
}

/// Groups the tables that depend on each other. With `reject_parent`, a parent also depends on its child.
pub fn find_table_groups(tables: &[Table], load_order: &[usize]) -> Vec<Vec<usize>> {
    let mut dependencies = list_parents(tables, |_, _| true);
    let rejected_parents = list_parents(tables, |_, foreign_key| foreign_key.reject_parent);
    for (child_index, parent_indexes) in rejected_parents.into_iter().enumerate() {
        parent_indexes.into_iter().for_each(|parent_index| dependencies[parent_index].push(child_index));
    }
    let (ranks, mut indexes) = (rank_components(&dependencies), load_order.to_vec());
    indexes.sort_by_key(|&index| ranks[index]);
    indexes.chunk_by(|&left, &right| ranks[left] == ranks[right]).map(<[_]>::to_vec).collect()
}

/// Returns, for each table, the parents of the foreign keys that satisfy `predicate`.
fn list_parents(tables: &[Table], predicate: impl Fn(&Table, &ForeignKey) -> bool) -> Vec<Vec<usize>> {
    let list_table_parents = |table: &Table| {
        let foreign_keys = table.foreign_keys.iter().filter(|foreign_key| predicate(table, foreign_key));
        foreign_keys.filter_map(|foreign_key| Some(foreign_key.parent?.table_index)).collect()
    };
    tables.iter().map(list_table_parents).collect()
}

/// Returns the rank of each node's strongly connected component. A component has a higher rank than all
/// that it has an edge to. This is Tarjan's algorithm, with an explicit stack.
fn rank_components(edges: &[Vec<usize>]) -> Vec<usize> {
    const UNSET: usize = usize::MAX;
    let [mut ranks, mut visit_numbers, mut low_links] = [(); 3].map(|()| vec![UNSET; edges.len()]);
    let (mut unranked, mut visit_count, mut rank_count) = (Vec::new(), 0, 0);
    for root in 0..edges.len() {
        let mut path = Vec::from_iter((visit_numbers[root] == UNSET).then_some((root, 0)));
        while let Some((node, edge_index)) = path.pop() {
            if visit_numbers[node] == UNSET {
                (visit_numbers[node], low_links[node]) = (visit_count, visit_count);
                visit_count += 1;
                unranked.push(node);
            }
            match edges[node].get(edge_index) {
                Some(&next) if visit_numbers[next] == UNSET => path.extend([(node, edge_index), (next, 0)]),
                Some(&next) => {
                    if ranks[next] == UNSET {
                        low_links[node] = low_links[node].min(low_links[next]);
                    }
                    path.push((node, edge_index + 1));
                }
                None if low_links[node] == visit_numbers[node] => {
                    while let Some(member) =
                        unranked.pop_if(|last| visit_numbers[*last] >= visit_numbers[node])
                    {
                        ranks[member] = rank_count;
                    }
                    rank_count += 1;
                }
                None => {}
            }
        }
    }
    ranks
}
