{% from 'shop/work.jinja' import work %}
{{ work('drain connections', 0.5) }}
{{ work('link previous release', 0.2) }}
{{ work('restore app config', 0.2) }}
{{ work('restart shop service', 1.2) }}
{{ work('check health endpoint', 0.6, changes=False) }}
{{ work('rejoin load balancer', 0.3) }}
