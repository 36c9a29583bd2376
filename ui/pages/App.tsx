import { cache } from '@emotion/css';
import { CacheProvider } from '@emotion/react';
import { createTheme, ThemeContext } from '@grafana/data';
import { ErrorBoundary, GlobalStyles, PortalContainer } from '@grafana/ui';
import React, { type ComponentType, type ReactElement, type ReactNode, useMemo } from 'react';
import { Route, Switch } from 'wouter';
import { traceLink } from '../../exporter/src/contract/page-links.ts';
import type { StatusResponse } from '../../exporter/src/contract/types.ts';
import { useAnswer } from '../progress/hooks/use-answer.ts';
import { type Dashboard, DashboardContext, useDashboard } from '../progress/hooks/use-dashboard.ts';
import { useEmission } from '../shared/use-emission.ts';
import { Frame } from './components/Frame.tsx';
import { DeadEnd } from './components/PageLayout.tsx';
import { API } from './exporter.ts';
import { useAddress } from './hooks/use-address.ts';
import { usePreferences } from './hooks/use-preferences.ts';
import { StatusContext } from './hooks/use-status.ts';
import { nameIn, nodeHref } from './model/routes.ts';
import { isSignedOut } from './session.ts';
import { ChangesPage } from './views/ChangesPage.tsx';
import { DriftPage } from './views/DriftPage.tsx';
import { FleetPage } from './views/FleetPage.tsx';
import { JobsPage } from './views/JobsPage.tsx';
import { NodePage } from './views/NodePage.tsx';
import { OrchestrationPage } from './views/OrchestrationPage.tsx';
import { OverviewPage } from './views/OverviewPage.tsx';
import { PackagesPage } from './views/PackagesPage.tsx';
import { ProblemPage } from './views/ProblemPage.tsx';
import { ProblemsPage } from './views/ProblemsPage.tsx';
import { LatestPage, RunPage } from './views/RunPage.tsx';
import { RunsPage } from './views/RunsPage.tsx';
import { SignIn } from './views/SignIn.tsx';
import { StatePage } from './views/StatePage.tsx';
import { StatesPage } from './views/StatesPage.tsx';

const STATUS_REFRESH_MILLIS = 3000;
const NO_SUCH_PAGE = <DeadEnd title="There is no such page">Check that the link is whole.</DeadEnd>;

const named =
  (Shown: ComponentType<{ name: string }>) =>
  ({ name }: { name: string }): ReactElement => {
    const decoded = nameIn(name);
    return decoded === undefined ? NO_SUCH_PAGE : <Shown name={decoded} />;
  };

const Routes = ({ path }: { path: string }): ReactElement => (
  <Switch location={`/${path}`}>
    <Route path="/" component={OverviewPage} />
    <Route path="/problems" component={ProblemsPage} />
    <Route path="/problems/:name">{named(ProblemPage)}</Route>
    <Route path="/fleet" component={FleetPage} />
    <Route path="/jobs" component={JobsPage} />
    <Route path="/packages" component={PackagesPage} />
    <Route path="/runs" component={RunsPage} />
    <Route path="/runs/:name">{named(RunPage)}</Route>
    <Route path="/nodes" component={LatestPage} />
    <Route path="/nodes/:name">{named(NodePage)}</Route>
    <Route path="/changes" component={ChangesPage} />
    <Route path="/drift" component={DriftPage} />
    <Route path="/states" component={StatesPage} />
    <Route path="/state" component={StatePage} />
    <Route path="/orchestrations/:name">{named(OrchestrationPage)}</Route>
    <Route>{NO_SUCH_PAGE}</Route>
  </Switch>
);

/** Gives the pages the exporter's status, and the links to traces that follow from it. */
function WithStatus({ children }: { children: ReactNode }): ReactElement {
  const { body, problem } = useAnswer<StatusResponse>('status', 'sources', STATUS_REFRESH_MILLIS);
  const [host, traceUrl] = [useDashboard(), body?.traceUrl ?? null];
  const dashboard = useMemo(
    (): Dashboard => ({
      ...host,
      traceLink: (traceId) => (traceId && traceLink(traceUrl, traceId)) || undefined,
      wholeTraces: true,
    }),
    [host, traceUrl],
  );
  return (
    <DashboardContext.Provider value={dashboard}>
      <StatusContext.Provider value={problem ? undefined : body}>{children}</StatusContext.Provider>
    </DashboardContext.Provider>
  );
}

/** The theme, and the sign-in form or the page of the address. */
export function App(): ReactElement {
  const preferences = usePreferences();
  const { isDark, timeZone } = preferences;
  const theme = useMemo(() => createTheme({ colors: { mode: isDark ? 'dark' : 'light' } }), [isDark]);
  const dashboard = useMemo(() => ({ timeZone, traceLink: () => undefined, api: API, nodeLink: nodeHref }), [timeZone]);
  const mustSignIn = useEmission(() => isSignedOut);
  const { path } = useAddress();
  return (
    <CacheProvider value={cache}>
      <ThemeContext.Provider value={theme}>
        <GlobalStyles />
        <DashboardContext.Provider value={dashboard}>
          {mustSignIn ? (
            <SignIn />
          ) : (
            <WithStatus>
              <Frame preferences={preferences}>
                <ErrorBoundary key={path}>
                  {({ error }) =>
                    error ? <DeadEnd title="This page failed">{error.message}</DeadEnd> : <Routes path={path} />
                  }
                </ErrorBoundary>
              </Frame>
            </WithStatus>
          )}
        </DashboardContext.Provider>
        <PortalContainer />
      </ThemeContext.Provider>
    </CacheProvider>
  );
}
