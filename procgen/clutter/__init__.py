"""Everything on a site that gets no label: materials, plant, services, people and the view outside."""
