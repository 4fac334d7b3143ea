import random

import pytest

from importguard.graph.components import components_along, strong_components


@pytest.mark.parametrize("seed", range(20))
def test_any_order_gives_the_same_components_each_after_those_it_leads_to(seed):
    chance = random.Random(seed)
    graph = {node: set(chance.sample(range(30), chance.randrange(3))) for node in range(30)}
    found = components_along(chance.sample(range(30), 30), graph)
    assert sorted(map(sorted, found)) == sorted(map(sorted, strong_components(graph, graph.__getitem__)))
    place = {node: index for index, component in enumerate(found) for node in component}
    assert all(place[target] <= place[node] for node in graph for target in graph[node])
