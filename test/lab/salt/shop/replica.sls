{% from 'shop/work.jinja' import work %}
{{ work('pause read traffic', 0.2) }}
{{ work('replay write-ahead log', 1.1) }}
{{ work('compare schema version', 0.2, changes=False) }}
{{ work('refresh statistics', 0.5) }}
{{ work('reload pgbouncer', 0.2) }}
{{ work('resume read traffic', 0.1) }}
