import { dateTimeFormat } from '@grafana/data';
import { createContext, useContext } from 'react';
import type { TraceLink } from '../model/trace-links.ts';

/** What every part of the panel needs of the dashboard around it. */
export interface Dashboard {
  timeZone: string;
  traceLink: TraceLink;
}

/** Provides `useDashboard`. */
export const DashboardContext = createContext<Dashboard>({ timeZone: 'browser', traceLink: () => undefined });

/** Reads `DashboardContext`. */
export function useDashboard(): Dashboard {
  return useContext(DashboardContext);
}

/** A time of day in the dashboard's zone, with its date unless that is today. */
export function formatTime(time: number, timeZone: string): string {
  const day = (millis: number): string => dateTimeFormat(millis, { timeZone, format: 'YYYY-MM-DD' });
  return dateTimeFormat(time, { timeZone, format: day(time) === day(Date.now()) ? 'HH:mm:ss' : 'MMM D, HH:mm:ss' });
}
