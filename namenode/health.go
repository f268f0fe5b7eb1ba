package namenode

import (
	"context"
	"time"

	"gofs/namenode/uptime"
)

const healthInterval = time.Second

// logHealth says when a datanode dies or blocks go missing, and when that is over.
func (s *Server) logHealth(ctx context.Context, r *reign) {
	var wasDead map[string]bool
	var wasMissing int64
	uptime.Every(ctx, healthInterval, func() {
		dead := map[string]bool{}
		for _, status := range s.registry.Status() {
			node := status.Node
			if dead[node.Id] = status.Dead; status.Dead && !wasDead[node.Id] {
				s.log.Warn("a datanode counts as dead, and its replicas are being replaced", "id", node.Id, "host", node.Host)
			} else if !status.Dead && wasDead[node.Id] {
				s.log.Info("a datanode is back", "id", node.Id, "host", node.Host)
			}
		}
		missing := r.keeper.Repair().Missing
		if missing > wasMissing {
			s.log.Error("blocks are missing; `gofs fsck /` names their files", "count", missing)
		} else if missing == 0 && wasMissing > 0 {
			s.log.Info("no block is missing any more")
		}
		wasDead, wasMissing = dead, missing
	})
}
