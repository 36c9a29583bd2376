{% from 'shop/work.jinja' import work %}
{{ work('check replication lag', 0.2, changes=False) }}
{{ work('back up orders database', 1.8) }}
{{ work('take migration lock', 0.1) }}
{{ work('apply schema migrations', 1.4, event='shop/database/migrated') }}
{{ work('build order search index', 1.0) }}
{{ work('release migration lock', 0.1) }}
