{% from 'shop/work.jinja' import work %}
{{ work('check redis config', 0.2, changes=False) }}
{{ work('snapshot redis', 1.0) }}
{{ work('expire stale keys', 0.5) }}
{{ work('load product catalogue', 2.4) }}
{{ work('load price lists', 1.1) }}
{{ work('check hit rate', 0.3, changes=False, event='shop/cache/warmed') }}
